"""The sparse model that every world becomes, and what a world file may say."""
