"""Reading and writing each format of world file."""
