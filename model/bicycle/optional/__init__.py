"""Parts that are fitted when a setting names them. `configuration.py` lists those names."""
