"""Which family a model belongs to, and its passes as results."""
