"""Terrain presets and files, and routes on them, as the parameters and the table file of the bicycle."""
