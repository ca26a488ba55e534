"""What the window keeps on disk."""
