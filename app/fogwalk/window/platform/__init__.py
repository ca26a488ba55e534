"""The operating system's window, input and clock."""
