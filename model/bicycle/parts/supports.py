"""How the rider's load is shared between pedals, saddle and bar. docs/body.md gives the rule."""

from typing import TYPE_CHECKING

from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.anatomy import NECK, along_spine, on_bar
from singletrack.model.mechanics.vectors import Y, Z
from singletrack.model.symbolic.procedure import choose, clamp, larger, let
from singletrack.model.symbolic.records import Outputs

if TYPE_CHECKING:
    from singletrack.model.bicycle.solving.motion import Motion


SEATED_SHARE = 0.75
"""Of the load that the arms do not take, a seated rider puts this much on the saddle. An estimate."""
LIFTING = 1.0
"""Below this upward force per mass, in m/s², the rider is coming off the saddle."""
SADDLE_DROP = 0.14
"""From the hip down to the saddle, in metres for a rider of 1.78 m."""


class Supports(Part):
    pedals = Outputs("N", "Force of the pedals on the rider, frame's axes", group="reactions", name="reaction.pedals.f")
    seat = Outputs("N", "Force of the saddle on the rider, frame's axes", group="reactions", name="reaction.seat.f")
    bar = Outputs("N", "Force of the bar on the rider, frame's axes", group="reactions", name="reaction.bar.f")

    def report(self, motion: "Motion") -> None:
        bicycle, pelvis = motion.bicycle, motion.bicycle.parts.pelvis
        load = motion.reactions[pelvis.body].named("on_rider")
        pressing = clamp(load.linear[2] / (LIFTING * larger(pelvis.moving_mass, 1)), 0, 1)
        share = let("seated", choose(pelvis.is_seated, SEATED_SHARE, 0) * pressing)
        saddle, bracket = pelvis.hip - Z * (SADDLE_DROP * pelvis.size), bicycle.parts.drivetrain.bottom_bracket
        base = bicycle.frame.locate(bracket + (saddle - bracket) * share)

        # The arms are struts from the bar to the shoulders, and take the pitching moment about the other supports.
        hands = on_bar(bicycle)
        arms = let("arms", along_spine(bicycle, NECK) - hands)
        arms = arms - Y * arms[1]
        lever = let("lever", (hands - base).cross(arms)[1])
        on_arms = let("on_arms", arms * (load.moment_about(base)[1] * lever / (lever**2 + 1e-12)))
        rest = let("rest", load.linear - on_arms)
        self.bar, self.seat, self.pedals = on_arms, rest * share, rest * (1 - share)
