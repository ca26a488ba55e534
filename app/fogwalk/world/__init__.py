"""World files, and the one sparse model that they all become."""
