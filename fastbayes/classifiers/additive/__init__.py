"""The additive classifier: a sum of looked-up terms, fitted together for the conditional likelihood."""
