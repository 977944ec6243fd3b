"""The picture of a ride. It is drawn from the FMU's parameters and outputs alone, with no asset files."""

CAMERAS = ("chase", "follow", "aimed", "first-person", "side", "axo-follow", "axo-fixed", "axo-behind", "linkage")
