"""Variables and procedures, and the passes over them. Knows no bicycle."""
