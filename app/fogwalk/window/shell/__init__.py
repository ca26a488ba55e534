"""The top bar and its menus."""
