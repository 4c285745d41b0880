"""The ways in which text spells numbers and dates."""
