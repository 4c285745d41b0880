"""Feed-forward networks, their derivatives and their training."""
