"""The ground, the shape of a wheel, where the two touch, and what a tyre does there."""
