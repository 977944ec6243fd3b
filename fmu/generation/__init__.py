"""A model's definition as the C file that the runtime serves."""
