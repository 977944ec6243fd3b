"""Users' files and typed values in, results out. Knows no bicycle."""
