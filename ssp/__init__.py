"""System descriptions: which unit is wired to which."""
