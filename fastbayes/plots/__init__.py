"""Pictures, drawn with matplotlib, which is an extra."""
