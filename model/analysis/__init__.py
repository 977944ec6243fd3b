"""What can be learnt from the bicycle without riding it: trim, linear models and modes."""
