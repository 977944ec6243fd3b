"""A program while it is being written: its constants, the block that is open, and the names that are in reach."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import sympy

from singletrack.model.symbolic.lowering import FormulaError, Lowering
from singletrack.model.symbolic.statements import Assignment, Kind, Procedure, Statement
from singletrack.model.symbolic.terms import Name, Operation, Term, apply, is_condition, names_in

current: ContextVar["Program"] = ContextVar("program")


class Program:
    """The procedures of one unit, and the constants that they share."""

    def __init__(self, parameters: Iterable[Name], is_stored: Callable[[Name], bool] = lambda _: True) -> None:
        """`parameters` are the stored values that constants may depend on. `is_stored` tells the unit's other
        symbols from stray ones, which are refused."""
        self.constants: dict[Term, Name] = {}
        """From each term in the parameters to the symbol that holds it, in an order fit for evaluation."""
        self.fixed = set(parameters)
        """The parameters and the constants."""
        self.subroutines: dict[Hashable, Any] = {}
        self.block: list[Statement] = []
        self.bound: Mapping[Name, Any] = {}
        self.kinds: dict[Name, Kind] = {}
        """Of the local names that are in reach."""
        self.depth_of_loops = 0
        self._is_stored, self._lowering = is_stored, Lowering(self.fixed)
        self._made: set[Name] = set()

    def __getstate__(self) -> dict[str, Any]:
        """A pickled program can be read, but not added to."""
        return {"constants": self.constants, "fixed": self.fixed}

    @contextmanager
    def procedure(self, name: str, arguments: Iterable[Name] = ()) -> Iterator[Procedure]:
        """Set its `results`, as SymPy expressions, before the block ends."""
        procedure = Procedure(name, list(arguments))
        token, loops, self.depth_of_loops = current.set(self), self.depth_of_loops, 0
        try:
            with self.inside(procedure.body, procedure.arguments):
                yield procedure
                procedure.results = [self.number(result) for result in procedure.results]
        finally:
            self.depth_of_loops = loops
            current.reset(token)

    @contextmanager
    def inside(self, block: list[Statement], names: Iterable[Name] = ()) -> Iterator[None]:
        outer = self.block, self.kinds
        self.block, self.kinds = block, self.kinds | dict.fromkeys(names, "value")
        try:
            yield
        finally:
            self.block, self.kinds = outer

    def symbol(self, name: str) -> Name:
        """A new one, whose name C accepts."""
        stem = re.sub(r"\W", "_", name, flags=re.ASCII).lstrip("_0123456789") or "value"
        symbol = sympy.Symbol(f"{stem}_{len(self._made) + 1}")
        self._made.add(symbol)
        return symbol

    def declare(self, name: str, value: Term, kind: Kind) -> Name:
        symbol = self.symbol(name)
        self.block.append(Assignment(symbol, value, kind))
        self.kinds[symbol] = kind
        return symbol

    def number(self, expression: Any, name: str = "constant") -> Term:
        """The expression as a term, with each part that depends on parameters alone replaced by a constant."""
        return self._hoisted(self._checked(self._lowering.number(self.substituted(expression))), name)

    def condition(self, expression: Any) -> Term:
        return self._hoisted(self._checked(self._lowering.condition(self.substituted(expression))))

    def substituted(self, expression: Any) -> Any:
        """As SymPy's, with what is bound put in."""
        if not isinstance(expression, sympy.Basic):
            try:
                expression = sympy.sympify(expression, strict=True)
            except sympy.SympifyError:
                raise FormulaError(f"{expression!r} is not a number or a SymPy expression") from None
        if getattr(expression, "is_Matrix", False):
            raise FormulaError(f"a {expression.rows} × {expression.cols} matrix stands where one number is needed")
        return expression.xreplace(self.bound) if self.bound else expression

    def _checked(self, term: Term) -> Term:
        for name in names_in(term) - self.fixed:
            if name in self.kinds:
                continue
            if name in self._made:
                raise FormulaError(
                    f"{str(name).rpartition('_')[0]} was named inside a branch, loop or procedure that has ended; "
                    "to take a value out of one, make a mutable before it and assign to that"
                )
            if not self._is_stored(name):
                raise FormulaError(f"the symbol {name} has no value: it is not a parameter, an input or a state")
        return term

    def _hoisted(self, term: Term, name: str = "constant") -> Term:
        if not isinstance(term, Operation):
            return term
        if term.reads <= self.fixed and not is_condition(term) and term.name != "negative":
            if term not in self.constants:
                self.constants[term] = self.symbol(name)
                self.fixed.add(self.constants[term])
            return self.constants[term]
        if term.reads and term.reads.isdisjoint(self.fixed):
            return term
        name = name if term.name == "negative" else "constant"
        return apply(term.name, *(self._hoisted(operand, name) for operand in term.operands))
