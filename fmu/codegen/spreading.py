"""One instance's loops, spread over lanes: the part of a round that needs nothing of earlier ones is computed for
several rounds at once. That is how the ground under a wheel is sampled. The bits are those of the plain loop."""

from collections.abc import Iterable, Iterator, Mapping
from importlib import resources

from singletrack.fmu.codegen.lanes import LanePrinter
from singletrack.fmu.codegen.printing import Printer, indented
from singletrack.model.symbolic.loops import Fission, fission
from singletrack.model.symbolic.statements import Loop, Procedure, Statement
from singletrack.model.symbolic.terms import Name, Term

WIDTH = 4
_IF_THERE_ARE_LANES = "#if CASES_NEED_AVX2"
"""Other compilers and processors get the plain loop."""


class _RoundPrinter(LanePrinter):
    """Each lane is a round of one instance's loop, so all share the stored values."""

    PRELUDE = f"#define WIDTH {WIDTH}\n" + (resources.files("singletrack.fmu.codegen") / "lanes.h").read_text()
    CONTEXT, PASSED = "const double *v, const float *table, Mask active", "v, table"
    SUFFIX = "_in_lanes"

    def rounds(self, procedure: Procedure) -> tuple[str, list[str]]:
        """The name of the subroutine, and the texts that it newly needs."""
        name, texts = self._subroutine(procedure), self._texts
        self._texts = []
        return name, texts

    def _stored(self, name: Name) -> str:
        return f"(Lanes){super()._stored(name)}"

    def _function(self, name: str, operands: tuple[Term, ...]) -> str:
        match name, *operands:
            case "sample", index:
                return self._of_four("four_samples(table, {}, v[TABLE_LENGTH])", index)
            case "element", first, index:
                return f"gather(v + {self._slot(first)}, 1, 0, {self._text(index)}, VALUE_COUNT - {self._slot(first)})"
        return super()._function(name, operands)


class SpreadingPrinter(Printer):
    def __init__(self, slots: Mapping[Name, str]) -> None:
        super().__init__(slots)
        self._rounds: _RoundPrinter | None = None

    def cases(self, procedures: Iterable[Procedure]) -> str:
        """What these procedures add to the file so far. It belongs between BEGIN_CASES and END_CASES."""
        self._texts, self._rounds = [], _RoundPrinter(self._slots)
        return self.file(procedures)

    def _statement(self, statement: Statement) -> Iterator[str]:
        if self._rounds and isinstance(statement, Loop) and (parts := fission(statement, self._locals.keys())):
            name, texts = self._rounds.rounds(parts.independent)
            self._texts += [_IF_THERE_ARE_LANES, *texts, "#endif\n"]
            return self._spread(statement, parts, name)
        return super()._statement(statement)

    def _spread(self, loop: Loop, parts: Fission, subroutine: str) -> Iterator[str]:
        head, index, independent = self._loop_head(loop), self._locals[loop.index], parts.independent
        found, given = f"{index}_found", "".join(f"{self._text(name)}, " for name in independent.arguments[1:])
        in_lanes = [
            f"if ({index} % WIDTH == 0) {{",
            f"    const Lanes rounds = (double){index} + (Lanes){{{', '.join(map(str, range(WIDTH)))}}};",
            f"    {subroutine}(v, table, rounds < ({self._text(loop.count)}), rounds, {given}{found});",
            "}",
            *(
                f"const double {self._text(name)} = ((double *)({found} + {n}))[{index} % WIDTH];"
                for n, name in enumerate(independent.results)
            ),
        ]
        yield from [_IF_THERE_ARE_LANES, f"Lanes {found}[{len(independent.results)}];", "#endif", head]
        yield from indented([_IF_THERE_ARE_LANES, *in_lanes, "#else", *self._block(independent.body), "#endif"])
        yield from [*indented(self._block(parts.rest)), "}"]
