"""Running units, their wiring, and the master that steps them. Knows no unit by name."""
