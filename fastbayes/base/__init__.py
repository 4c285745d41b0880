"""What all models share: their base classes, the scoring of tables, and model files."""
