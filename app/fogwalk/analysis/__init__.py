"""What can be worked out from a world's model: scores, the best possible policies, belief."""
