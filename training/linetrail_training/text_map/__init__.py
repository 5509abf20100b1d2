"""Training of the text map."""
