"""From columns to what a model reads: a summary of the table, the schema chosen from it, and the encoder."""
