"""How far the rider shifts to keep both wheels loaded, for the law and for the plan."""

SHIFT_PER_G = 0.89
"""Metres forward, for a driving force as large as the weight."""
MOST_BACK, MOST_FORWARD = 0.30, 0.15
