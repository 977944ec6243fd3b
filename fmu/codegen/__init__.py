"""A model's procedures and variables as C."""
