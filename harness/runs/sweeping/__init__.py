"""Many rides, with one summary row each. `sweeps.py` is the place to begin."""
