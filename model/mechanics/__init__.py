"""Rigid bodies on joints, springs and dampers, and planar linkages."""
