"""Commands on their way to files of their own."""
