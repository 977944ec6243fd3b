"""Names that code without SymPy needs too."""

from singletrack.model.mechanics.linkage_graph import Graph, Link

WHEELS = ("rear_wheel", "front_wheel")
BODIES = ("frame", "torso", "handlebar", "fork", "swingarm", *WHEELS)
POSTURES = ("rigid", "seated", "standing")
RIGID, SEATED, STANDING = range(3)
USUAL_LEG = 0.76
"""From the bottom bracket to the hip of the rider of 1.78 m for whom reaches are given, in metres."""
LINKS = ("frame", "lower_link", "coupler", "rocker")
"""The links of the rear four-bar, in the order in which parameters number them."""
PIVOTS = ("swingarm.pivot", "linkage.lower_joint", "linkage.upper_joint", "linkage.rocker_pivot")
"""The parameters that place the joint after each of those links."""
FOUR_BAR = Graph(
    links=(
        Link(LINKS[0], ("main", "rocker_pivot")),
        Link(LINKS[1], ("main", "lower_joint")),
        Link(LINKS[2], ("lower_joint", "upper_joint")),
        Link(LINKS[3], ("upper_joint", "rocker_pivot")),
    )
)
"""The default FMU's. Its parameters say which of these links carry the axle, the brake and the shock."""
DYNO_POINTS = 12
"""How many points a measured damper has in each direction."""
