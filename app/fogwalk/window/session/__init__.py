"""The runs on show, and the thread that owns them."""
