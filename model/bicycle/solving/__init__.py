"""From the assembled parts to what a solver needs: the motion, its start, its constraints and its end."""
