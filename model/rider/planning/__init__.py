"""How to ride a path: its line, the speeds along it, and the motion that keeps the bicycle on it."""
