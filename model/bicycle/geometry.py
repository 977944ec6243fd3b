"""The parameters that belong to the whole bicycle. Defaults, here and in the parts, are the `trail` preset: estimates
for a plausible trail bicycle with an 80 kg rider."""

import math

from sympy import cos, sin

from singletrack.model.mechanics.vectors import point
from singletrack.model.symbolic.records import Parameter, Record

_FAR = (-1e7, 1e7)


class Geometry(Record):
    gravity = Parameter(9.81, "m/s2", (0.0, 30.0), "Acceleration of gravity", name="gravity")
    wheelbase = Parameter(1.2, "m", (0.3, 4.0), "Distance between the hubs")
    trail = Parameter(0.115, "m", (-1.0, 1.5), "Steer axis ahead of the front contact, on the ground")
    steer_axis_tilt = Parameter(0.42, "rad", (-1.2, 1.2), "Back from the vertical")


class Initial(Record):
    x = Parameter(0.0, "m", _FAR, "Centre of mass of the frame")
    y = Parameter(0.0, "m", _FAR, "Centre of mass of the frame")
    height = Parameter(0.0, "m", (0.0, 100.0), "A start in the air, above the settled one; needs tyres")
    yaw = Parameter(0.0, "rad", (-1e4, 1e4), "Heading, left from x")
    roll = Parameter(0.0, "rad", (-1.45, 1.45), "Tilt to the right")
    steer = Parameter(0.0, "rad", (-math.pi, math.pi), "Steer to the left")
    roll_rate = Parameter(0.0, "rad/s", (-20.0, 20.0), "Rate of the roll angle")
    steer_rate = Parameter(0.0, "rad/s", (-50.0, 50.0), "Rate of the steer angle")
    speed = Parameter(5.0, "m/s", (-50.0, 50.0), "Rear radius × spin rate, rolling without slip")


GEOMETRY, INITIAL = Geometry(), Initial()
STEER_AXIS = point(-sin(GEOMETRY.steer_axis_tilt), cos(GEOMETRY.steer_axis_tilt))
STEER_FOOT = point(GEOMETRY.wheelbase + GEOMETRY.trail, 0)
"""Where the steer axis meets the ground."""
