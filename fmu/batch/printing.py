"""Procedures as C for a block of instances, one in each lane."""

from collections.abc import Iterator, Mapping, Set
from typing import ClassVar

from singletrack.fmu.codegen.lanes import LanePrinter
from singletrack.fmu.codegen.printing import c_format
from singletrack.model.symbolic.statements import Assignment, Refusal, Statement
from singletrack.model.symbolic.terms import Name, Operation, Term


class BlockPrinter(LanePrinter):
    PRELUDE = '#include "block.h"\n'
    ENTRY = "static Mask {name}(Lanes *restrict v, Block *restrict block, const Lanes *in, Lanes *out)"
    ENTRY_START: ClassVar[list[str]] = ["Mask active = mask_of(block->active), refused = 0;"]
    ENTRY_END: ClassVar[list[str]] = ["return refused;"]
    CONTEXT, PASSED = "const Lanes *v, const Block *block, Mask active", "v, block"

    def __init__(self, slots: Mapping[Name, str], in_rows: Set[Name], in_both: Set[Name]) -> None:
        """The values `in_rows` are kept in each instance's own row alone. Those `in_both` are in its lane too."""
        super().__init__(slots)
        self._in_rows, self._in_both = in_rows, in_both

    def _statement(self, statement: Statement) -> Iterator[str]:
        text, mask = self._text, self._masks[-1]
        match statement:
            case Assignment(target, value) if statement.name in self._in_rows:
                index = target.operands[1] if isinstance(target, Operation) else 0.0
                yield f"to_rows(block, {mask}, {self._slot(statement.name)}, {text(index)}, {text(value)});"
            case Assignment(Operation()):
                raise NotImplementedError(f"{statement.name} is assigned as an array, but is not storage or a buffer")
            case Refusal(condition, message, detail):
                lanes = f"{mask} & ({text(condition)})"
                yield f"if (any({lanes})) refused |= refuse(block, {lanes}, {c_format(message)}, {text(detail)});"
                yield from self._leaving("refused", self._masks)
            case _:
                yield from super()._statement(statement)

    def _stored(self, name: Name) -> str:
        return self._function("element", (name, 0.0)) if name in self._in_rows else super()._stored(name)

    def _function(self, name: str, operands: tuple[Term, ...]) -> str:
        match name, *operands:
            case "sample", index:
                return self._of_four("from_tables(v, block, {})", index)
            case "element", first, index if first in self._in_rows or first in self._in_both:
                return self._of_four(f"from_rows(block, {self._slot(first)}, VALUE_COUNT, {{}})", index)
            case "element", first, index:
                slot = self._slot(first)
                return f"gather((const double *)(v + {slot}), WIDTH, 1, {self._text(index)}, FIRST_STORED - {slot})"
        return super()._function(name, operands)
