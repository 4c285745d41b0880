"""A decision tree grown by a neural network's derivatives, after Xu and Zhang (2000)."""
