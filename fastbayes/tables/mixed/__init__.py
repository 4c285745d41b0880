"""Sources in which each cell has its own type: database cursors, JSON lines and workbooks.

Only the last row can settle such a column's type, so the source is read once into a store, and jobs read the store.
"""
