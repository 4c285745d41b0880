"""The forms that a variable's distribution given its parents may take."""
