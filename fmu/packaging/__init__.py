"""From C to libraries for every platform, and from those to .fmu archives."""
