"""Names that code without SymPy needs too."""

WHEELS = ("rear_wheel", "front_wheel")
BODIES = ("frame", "torso", "handlebar", "fork", "swingarm", *WHEELS)
LINKS = ("frame", "lower_link", "coupler", "rocker")
"""The links of the rear four-bar, in the order in which parameters number them."""
PIVOTS = ("swingarm.pivot", "linkage.lower_joint", "linkage.upper_joint", "linkage.rocker_pivot")
"""The parameters that place the joint after each of those links."""
