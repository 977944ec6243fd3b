"""The parts that every bicycle has."""
