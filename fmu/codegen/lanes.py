"""Procedures as C for several instances at once, each in a lane of a vector. `batch/lanes.h` has the operations.

Both ways of a branch are taken if some lane takes each, and a loop goes round until every lane has left it. A mask says
which lanes a statement is for, and an assignment leaves the others as they are.
"""

import itertools
from collections.abc import Iterator, Mapping, Set
from typing import ClassVar

from singletrack.fmu.codegen.printing import Printer, c_format, indented
from singletrack.model.symbolic.statements import Assignment, Branch, Call, Exit, Loop, Procedure, Refusal, Statement
from singletrack.model.symbolic.terms import BITWISE, Name, Operation, Term, apply

FARTHEST_OFFSET = 60
"""From an index, of the numbers that are loaded together; MARGIN in batch.h allows for it."""


class LanePrinter(Printer):
    REAL = "Real"
    PRELUDE = '#include "lanes.h"\n'
    ENTRY = "static Mask {name}(Real *restrict v, Block *restrict block, const Real *in, Real *out)"
    ENTRY_START: ClassVar[list[str]] = ["Mask active = active_lanes(block), refused = 0;"]
    ENTRY_END: ClassVar[list[str]] = ["return refused;"]
    CONTEXT = "const Real *v, const Block *block, Mask active"
    SPELLING: ClassVar[dict[str, str]] = {
        **Printer.SPELLING,
        "and": "&",
        "or": "|",
        "not": "~",
        "True": "(Mask)-1",
        "False": "(Mask)0",
        "choose": "blend",
        **{name: f"each_{name}" for name in (*BITWISE, "larger", "smaller", "abs", "sqrt", "floor")},
    }

    def __init__(self, slots: Mapping[Name, str], in_rows: Set[Name], in_both: Set[Name]) -> None:
        """The values `in_rows` are kept in each instance's own row alone. Those `in_both` are in its lane too."""
        super().__init__(slots)
        self._in_rows, self._in_both = in_rows, in_both
        self._masks = ["active"]
        """Of the blocks that are open, from the outermost."""
        self._loops: list[int] = []
        """The places of the loops' masks among them."""
        self._declared_under: dict[Name, str] = {}
        self._numbers = itertools.count(1)

    def _body(self, procedure: Procedure, giving: str = "out[{n}] = {result};") -> list[str]:
        outer, self._masks, self._loops = (self._masks, self._loops), ["active"], []
        lines = super()._body(procedure, giving)
        self._masks, self._loops = outer
        return lines

    def _statement(self, statement: Statement) -> Iterator[str]:
        text, mask = self._text, self._masks[-1]
        match statement:
            case Assignment(name, value, "index"):
                whole = text(value) if self._is_whole(value) else f"each_whole({text(value)})"
                yield f"const Real {text(name)} = {whole};"
                self._indices.add(name)
            case Assignment(name, _, "value" | "mutable"):
                self._declared_under[name] = mask
                yield from super()._statement(statement)
            case Assignment():
                yield self._assignment(statement, mask)
            case Branch(condition, body, other):
                taken, rest = (f"{way}_lanes{next(self._numbers)}" for way in ("taking", "other"))
                yield f"Mask {taken} = {mask} & ({text(condition)}), {rest} = {mask} & ~{taken};"
                for way, block in ((taken, body), (rest, other)):
                    yield from self._under(way, f"if (any({way}))", block) if block else ()
            case Loop(index, count, body):
                going, name = f"going_lanes{next(self._numbers)}", self._locals[index]
                self._indices.add(index)
                self._loops.append(len(self._masks))
                head = f"for (double {name} = 0; any({going} &= {text(index)} < ({text(count)})); {name}++)"
                yield from [f"Mask {going} = {mask};", *self._under(going, head, body)]
                self._loops.pop()
            case Exit(condition):
                yield from self._leaving(f"{mask} & ({text(condition)})", self._masks[self._loops[-1] :])
                yield f"if (!any({self._masks[self._loops[-1]]})) break;"
            case Refusal(condition, message, detail):
                lanes = f"{mask} & ({text(condition)})"
                yield f"if (any({lanes})) refused |= refuse(block, {lanes}, {c_format(message)}, {text(detail)});"
                yield from self._leaving("refused", self._masks)
            case Call():
                yield from self._call(statement, f"v, block, {mask}")

    def _assignment(self, assignment: Assignment, mask: str) -> str:
        name, value = assignment.name, self._text(assignment.value)
        if name in self._in_rows:
            index = assignment.target.operands[1] if isinstance(assignment.target, Operation) else 0.0
            return f"scatter(block, {mask}, {self._slot(name)}, {self._text(index)}, {value});"
        if isinstance(assignment.target, Operation):
            raise NotImplementedError(f"{name} is assigned as an array, but is neither storage nor a buffer")
        target = self._text(name)
        if name in self._locals and self._declared_under.get(name) == mask:
            return f"{target} = {value};"
        return f"{target} = blend({mask}, {value}, {target});"

    def _under(self, mask: str, head: str, block: list[Statement]) -> list[str]:
        self._masks.append(mask)
        lines = [f"{head} {{", *indented(self._block(block)), "}"]
        self._masks.pop()
        return lines

    def _leaving(self, lanes: str, masks: list[str]) -> Iterator[str]:
        leaving = f"leaving_lanes{next(self._numbers)}"
        yield f"const Mask {leaving} = {lanes};"
        yield ", ".join(f"{mask} &= ~{leaving}" for mask in masks) + ";"

    def _stored(self, name: Name) -> str:
        return self._function("element", (name, 0.0)) if name in self._in_rows else super()._stored(name)

    def _function(self, name: str, operands: tuple[Term, ...]) -> str:
        match name, *operands:
            case "sample", index:
                return self._of_four("from_table(v, block", index)
            case "element", first, index if first in self._in_rows or first in self._in_both:
                return self._of_four(f"from_row(block, {self._slot(first)}, VALUE_COUNT", index)
            case "element", first, index:
                slot = self._slot(first)
                return f"gather((const double *)(v + {slot}), WIDTH, 1, {self._text(index)}, LANE_LENGTH - {slot})"
            case "entry", index, *numbers:
                return f"gather({self._array(operands[1:])}, 1, 0, {self._text(index)}, {len(numbers)})"
        return self._applied(name, operands)

    def _of_four(self, loader: str, index: Term) -> str:
        base, offset = _split(index)
        if not (self._is_whole(index) and 0 <= offset < FARTHEST_OFFSET):
            base, offset = index, 0
        return f"{loader}, {self._text(base)}, {offset - offset % 4}).at[{offset % 4}]"


def _split(index: Term) -> tuple[Term, int]:
    """A sum without its number, and that number."""
    match index:
        case float() if index.is_integer():
            return 0.0, int(index)
        case Operation("+" | "-" as name, (left, right)):
            (left, one), (right, other) = _split(left), _split(right)
            return apply(name, left, right), one + other if name == "+" else one - other
    return index, 0
