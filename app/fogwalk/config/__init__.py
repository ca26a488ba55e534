"""Reading hand-edited TOML files, and reporting their mistakes by line."""
