"""What all models share: saving and loading, scoring tables, and evaluation."""
