"""How far the rider shifts to keep both wheels loaded, for the law and for the plan."""

SHIFT_PER_G = 0.89
"""Metres forward, for a driving force as large as the weight."""
REACH_USED = 0.8
"""The share of its reach that the rider uses unasked. A limb that is thrown against its end can lose its grip."""
