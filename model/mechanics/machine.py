"""A tree of bodies, and the account of what acts on it. To apply a force here is also to account for its power."""

from sympy import sqrt

from singletrack.model.errors import SingletrackError
from singletrack.model.mechanics.factors import Factors
from singletrack.model.mechanics.multibody import Body, Tree, wrench
from singletrack.model.mechanics.springs import Resistance
from singletrack.model.mechanics.vectors import ZERO
from singletrack.model.symbolic.algebra import Expression, Scalar, Vector
from singletrack.model.symbolic.procedure import larger, let


def _named_vector(name: str, value: Vector) -> Vector:
    if getattr(value, "shape", None) != (3, 1):
        raise SingletrackError(f"the {name} must be a vector of three, such as Z * 5")
    return let(name, value)


def _named_number(name: str, value: Scalar) -> Expression:
    if hasattr(value, "shape"):
        raise SingletrackError(f"the {name} must be one number, not a vector")
    return let(name, value)


class Machine:
    tree: Tree

    def __init__(self) -> None:
        self.stored_energy: Scalar = 0
        self.power_input: Scalar = 0
        self.power_loss: Scalar = 0
        self.fastest_rate: Scalar = 0
        """Of the fastest motion that the solver must follow, in 1/s."""
        self.own_rates: dict[Expression, Scalar] = {}
        """The derivative of each state that is not a joint's."""

    def push(
        self, body: Body, force: Vector, at: Vector | None = None, moment: Vector = ZERO, dissipative: bool = False
    ) -> None:
        """A force from outside, at the body's centre of mass unless placed. Its power is an input, or a loss."""
        force, moment = _named_vector("force", force), _named_vector("moment", moment)
        at = body.centre if at is None else _named_vector("place", at)
        body.apply(wrench(force, at, moment))
        power = force.dot(body.velocity_at(at)) + moment.dot(body.spin)
        if dissipative:
            self.power_loss -= power
        else:
            self.power_input += power

    def drive(self, body: Body, effort: Scalar) -> None:
        """A motor's or a muscle's force or torque along the body's joint, which reacts on its parent."""
        effort = _named_number("effort", effort)
        body.effort += effort
        self.power_input += effort * body.joint.rate

    def resist(self, body: Body, resistance: Resistance, ratio: Scalar = 1, mobility: Scalar | None = None) -> None:
        """A spring or damper that moves by `ratio` times the body's joint.

        `mobility` is one over the inertia that the joint moves. By default that is the body's own, which errs on the
        side of short steps.
        """
        body.effort -= let("resistance", resistance.force) * ratio
        self.stored_energy += resistance.energy
        self.power_loss += resistance.loss
        mobility = let("mobility", (1 / body.joint_inertia() if mobility is None else mobility) * ratio**2)
        self.follow(larger(sqrt(resistance.stiffness * mobility), resistance.damping * mobility))

    def integrate(self, state: Expression, rate: Scalar, fastest: Scalar = 0) -> None:
        """Gives a state its derivative. `fastest` is one over its shortest time constant."""
        self.own_rates[state] = _named_number("rate", rate)
        self.follow(fastest)

    def follow(self, rate: Scalar) -> None:
        """Keeps the solver's steps short enough for a motion of this rate."""
        self.fastest_rate = let("fastest", larger(self.fastest_rate, rate))

    def factored_mass(self) -> Factors:
        locks = {body.speed: body.joint.locked for body in self.tree.bodies if body.joint.locked is not None}
        return Factors(self.tree.mass_matrix(), held=locks)
