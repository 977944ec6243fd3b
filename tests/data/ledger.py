"""A part that adds up the work put into the bicycle, finely enough to tell whether energy has come from nowhere."""

from singletrack.model.parts import Memory, Output, Part, State, larger


class Ledger(Part):
    forces = State("J", "Work of all applied forces", scale=float("inf"))
    leaning = Memory("J", "At least the work of leaning")
    last = Memory("W", "The power of leaning after the last step")
    work = Output("J", "At least all work put in", group="motion")

    def act(self, bicycle):
        bicycle.integrate(self.forces, bicycle.power_input)

    def observe(self, motion):
        return [motion.power_input() - motion.bicycle.power_input]

    def remember(self, observed, step):
        return {self.leaning: self.leaning + step * larger(self.last, observed[0]), self.last: observed[0]}

    def report(self, motion):
        self.work = self.forces + self.leaning
