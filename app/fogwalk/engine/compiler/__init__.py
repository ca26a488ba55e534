"""Turning plain agent classes and the step loop into machine code. Only this part imports numba."""
