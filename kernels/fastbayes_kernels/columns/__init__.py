"""Read the columns of a table where they lie."""
