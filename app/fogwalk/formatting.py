"""Numbers as explanations show them."""


def figure(value: float) -> str:
    """Four significant digits, a real minus sign, and whole numbers in full."""
    text = f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"
    return f"−{text[1:]}" if text.startswith("-") else text
