"""One self-contained page that sets rides side by side."""
