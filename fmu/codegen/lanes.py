"""Procedures as C for several cases at once, each in a lane of a vector. `lanes.h` has the operations.

Both ways of a branch are taken if some lane takes each, and a loop goes round until every lane has left it. A mask says
which lanes a statement is for, and an assignment leaves the others as they are.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

from singletrack.fmu.codegen.printing import Printer, indented
from singletrack.model.symbolic.loops import Deferral, deferral
from singletrack.model.symbolic.statements import Assignment, Branch, Call, Exit, Loop, Procedure, Statement
from singletrack.model.symbolic.terms import BITWISE, ELEMENTARY, Name, Operation, Term, add, apply

QUEUE_DEPTH = 4
"""How many turns at a costly branch a lane may put off."""


class LanePrinter(Printer):
    """Its subclasses say where the lanes find their stored values."""

    REAL = "Lanes"
    SPELLING: ClassVar[dict[str, str]] = {
        **Printer.SPELLING,
        "and": "&",
        "or": "|",
        "not": "~",
        "True": "(Mask)-1",
        "False": "(Mask)0",
        "choose": "blend",
        **{name: f"each_{name}" for name in (*ELEMENTARY, *BITWISE, "larger", "smaller", "abs", "sqrt", "floor")},
    }

    def __init__(self, slots: Mapping[Name, str]) -> None:
        super().__init__(slots)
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
                yield f"const Lanes {text(name)} = {whole};"
                self._indices.add(name)
            case Assignment(name, _, "value" | "mutable"):
                self._declared_under[name] = mask
                yield from super()._statement(statement)
            case Assignment(name, value) if name in self._locals and self._declared_under.get(name) == mask:
                yield f"{text(name)} = {text(value)};"
            case Assignment(name, value):
                yield f"{text(name)} = blend({mask}, {text(value)}, {text(name)});"
            case Branch(condition, body, other):
                taken, rest = self._new("taking"), self._new("other")
                yield f"Mask {taken} = {mask} & ({text(condition)}), {rest} = {mask} & ~{taken};"
                for way, block in ((taken, body), (rest, other)):
                    yield from self._under(way, f"if (any({way}))", self._block(block)) if block else ()
            case Loop():
                yield from self._loop(statement)
            case Exit(condition):
                yield from self._leaving(f"{mask} & ({text(condition)})", self._masks[self._loops[-1] :])
                yield f"if (!any({self._masks[self._loops[-1]]})) break;"
            case Call():
                yield from self._call(statement, f"{self.PASSED}, {mask}")
            case _:
                raise NotImplementedError(statement)

    def _loop(self, loop: Loop) -> Iterator[str]:
        going, index = self._new("going"), self._locals[loop.index]
        self._indices.add(loop.index)
        goes_on = f"any({going} &= {self._text(loop.index)} < ({self._text(loop.count)}))"
        yield f"Mask {going} = {self._masks[-1]};"
        if deferred := deferral(loop, self._locals.keys()):
            yield from self._loop_with_queue(loop, deferred, going, goes_on)
        else:
            self._loops.append(len(self._masks))
            yield from self._under(going, f"for (double {index} = 0; {goes_on}; {index}++)", self._block(loop.body))
            self._loops.pop()

    def _loop_with_queue(self, loop: Loop, deferred: Deferral, going: str, goes_on: str) -> Iterator[str]:
        """Lanes come to a costly branch in different rounds. So each queues what it needs for the branch, and all take
        their turns together, when a queue is full or the loop has ended."""
        queue, queued, serving = self._new("queue"), self._new("queued"), self._new("serving")
        index, needs = self._locals[loop.index], list(enumerate(deferred.needs))

        def round_of_the_loop() -> Iterator[str]:
            for statement in loop.body:
                if statement is not deferred.branch:
                    yield from self._statement(statement)
                    continue
                yield f"const Mask joining = {going} & ({self._text(deferred.branch.condition)});"
                yield f"for (int turn = 0; any(joining & ({queued} >= turn)); turn++) {{"
                for n, name in needs:
                    place = f"{queue}[turn][{n}]"
                    yield f"    {place} = blend({queued} == turn, {self._text(name)}, {place});"
                yield from ["}", f"{queued} = blend(joining, {queued} + 1, {queued});"]

        def turn() -> Iterator[str]:
            yield from (f"const Lanes {self._locals[name]} = {queue}[turn][{n}];" for n, name in needs)
            yield from self._block(deferred.branch.body)

        yield f"Lanes {queue}[{QUEUE_DEPTH}][{len(needs) or 1}] = {{0}};"
        yield f"for (double {index} = 0; any({going});) {{"
        scanning = f"for (; {goes_on} && !any({queued} == {QUEUE_DEPTH}); {index}++)"
        turns = f"for (int turn = 0; any({serving} = {queued} > turn); turn++)"
        yield from indented([f"Lanes {queued} = 0;", *self._under(going, scanning, round_of_the_loop())])
        yield from indented([f"Mask {serving};", *self._under(serving, turns, turn())])
        yield "}"

    def _new(self, name: str) -> str:
        return f"{name}_lanes{next(self._numbers)}"

    def _under(self, mask: str, head: str, body: Iterable[str]) -> list[str]:
        """`body` is lazy, and is printed for this mask."""
        self._masks.append(mask)
        lines = [f"{head} {{", *indented(body), "}"]
        self._masks.pop()
        return lines

    def _leaving(self, lanes: str, masks: list[str]) -> Iterator[str]:
        leaving = self._new("leaving")
        yield f"const Mask {leaving} = {lanes};"
        yield ", ".join(f"{mask} &= ~{leaving}" for mask in masks) + ";"

    def _function(self, name: str, operands: tuple[Term, ...]) -> str:
        if name == "entry":
            return f"gather({self._array(operands[1:])}, 1, 0, {self._text(operands[0])}, {len(operands) - 1})"
        return self._applied(name, operands)

    def _of_four(self, loading: str, index: Term) -> str:
        """`loading` has a place for the index of the first of the four."""
        base, offset = _split(index) if self._is_whole(index) else (index, 0)
        return f"{loading.format(self._text(add(base, float(offset - offset % 4))))}.at[{offset % 4}]"


def _split(index: Term) -> tuple[Term, int]:
    """A sum without its number, and that number."""
    match index:
        case float():
            return 0.0, int(index)
        case Operation("+" | "-" as name, (left, right)):
            (left, one), (right, other) = _split(left), _split(right)
            return apply(name, left, right), one + other if name == "+" else one - other
    return index, 0
