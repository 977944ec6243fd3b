"""Running components, their wiring, and the master that steps them. Knows no component by name."""
