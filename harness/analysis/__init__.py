"""Drivers of the model's analyses, and the plots and reports of results."""
