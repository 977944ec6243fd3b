"""Many instances of a native unit, stepped side by side in vector lanes and on threads."""
