"""The C that a batch needs besides the FMU's. Only this module of the package takes SymPy."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from singletrack.fmu.batch.printing import BlockPrinter
from singletrack.fmu.codegen.literals import c_number
from singletrack.fmu.codegen.printing import Printer
from singletrack.fmu.generation import entries
from singletrack.fmu.generation.layout import Layout, symbols
from singletrack.model.symbolic.definition import Definition
from singletrack.model.symbolic.pruning import pruned
from singletrack.model.symbolic.specialising import specialised, switches
from singletrack.model.symbolic.statements import Procedure
from singletrack.model.symbolic.terms import select

Facts = Sequence[bool | None]
"""For each switch, the truth that it has in every row, if there is one."""


class Sources:
    def __init__(self, definition: Definition) -> None:
        """`definition` is as the FMU was printed from it, so that the two have one layout."""
        self._definition, self._layout = definition, Layout(definition)
        self._stepping = entries.stepping(definition, self._layout)
        self._stepping["update"] = replace(definition.update or Procedure("", []), name="model_update")
        self._switches = switches([*self._stepping.values(), definition.outputs], definition.program.fixed)

    def rows(self) -> str:
        """What `rows.c` needs to know."""
        truths = Procedure("switches", [], results=[select(switch, 1.0, 0.0) for switch in self._switches])
        return "\n".join(
            [
                '#include "model.h"',
                self._layout.enumeration(),
                Printer(self._layout.slots).file([truths]),
                f"INTERNAL const int switch_count = {len(self._switches)}, lane_length = FIRST_STORED;",
                "INTERNAL Procedure *const model_switches = switches;\n",
            ]
        )

    def advance(self, facts: Facts) -> str:
        definition, layout, dynamics = self._definition, self._layout, self._definition.dynamics
        procedures = {field: self._specialised(procedure, facts) for field, procedure in self._stepping.items()}
        read = pruned(procedures["motion"])[1] if dynamics else set()
        sizes = {
            "INPUT_COUNT": len(layout.inputs),
            "MEMORY_COUNT": len(layout.memory),
            "INTEGRATED_COUNT": len(layout.integrated),
            "OBSERVATION_COUNT": len(dynamics.observations.results) if dynamics and dynamics.observations else 0,
            "EVENT_COUNT": len(dynamics.event_indicators.results) if dynamics else 0,
            "MOTION_READS_MEMORY": int(not read.isdisjoint([*symbols(layout.memory), *definition.buffers])),
        }
        weights = ", ".join(c_number(1 / state.scale) for state in layout.states)
        return "\n".join(
            [
                self._in_lanes(list(procedures.values())),
                *(f"#define {name} {size}" for name, size in sizes.items()),
                f"static const double state_weights[] = {{{weights or 0}}};",
                "const Model model = {.integrated = {FIRST_INTEGRATED, INTEGRATED_COUNT}, "
                f".state_count = {len(layout.states)}, .state_weights = state_weights}};",
                '#include "advance.h"\n',
            ]
        )

    def report(self, facts: Facts, names: Collection[str]) -> str:
        whole = replace(self._definition.outputs, name="report", arguments=[])
        report = self._specialised(pruned(whole, lambda symbol: symbol.name in names)[0], facts)
        kernel = "EXPORTED void kernel(Block *block, double span) { report((Lanes *)block->v, block, NULL, NULL); }\n"
        return self._in_lanes([report]) + kernel

    def _specialised(self, procedure: Procedure, facts: Facts) -> Procedure:
        known = {switch: truth for switch, truth in zip(self._switches, facts, strict=True) if truth is not None}
        return specialised(procedure, known)

    def _in_lanes(self, procedures: Sequence[Procedure]) -> str:
        definition = self._definition
        printer = BlockPrinter(self._layout.slots, {*definition.storage, *definition.buffers}, definition.program.fixed)
        head = f'#include "model.h"\n{self._layout.enumeration()}'
        return head + printer.file(procedures)
