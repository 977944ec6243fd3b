"""The machine and its parts. `bicycle.py` is the place to begin."""
