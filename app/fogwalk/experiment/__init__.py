"""Many runs, their statistics, figures and report."""
