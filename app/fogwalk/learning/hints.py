"""What the toolkit and the step loop tell the compiler. It changes no result."""


def rarely(condition: bool) -> bool:
    """After `if rarely(…)`, the registers and the straight path go to the other case."""
    return condition
