"""Procedures as C. `Printer` prints for one instance; `lanes` changes it to print several cases side by side."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

from singletrack.fmu.codegen.elementary import elementary
from singletrack.fmu.codegen.literals import c_number, c_string
from singletrack.model.symbolic.lowering import FormulaError
from singletrack.model.symbolic.pruning import pruned
from singletrack.model.symbolic.statements import (
    Assignment,
    Branch,
    Call,
    Exit,
    Loop,
    Procedure,
    Refusal,
    Statement,
    locals_of,
)
from singletrack.model.symbolic.terms import ELEMENTARY, Name, Operation, Term

_ATOM, _UNARY, _PRODUCT, _SUM, _COMPARISON, _LOGIC = range(6)
_RANKS = {"*": _PRODUCT, "/": _PRODUCT, "+": _SUM, "-": _SUM, "and": _LOGIC, "or": _LOGIC}
_RANKS |= dict.fromkeys(("<", "<=", "==", "!="), _COMPARISON)

_BITS = """\
#ifndef SINGLETRACK_BITS
#define SINGLETRACK_BITS
typedef union { double number; unsigned long long bits; } Bits;
static inline double nearest(double x) { return (x + 0x1.8p52) - 0x1.8p52; }
static inline double two_to(double n) { Bits b = {n + (0x1p52 + 1023)}; b.bits <<= 52; return b.number; }
static inline double exponent_of(double x) { Bits b = {x}; return (int)(b.bits >> 52) - 1023; }
static inline double mantissa_of(double x) {
    Bits b = {x};
    b.bits = b.bits << 12 >> 12 | 1023ull << 52;
    return b.number;
}
#endif
"""


def identifier(symbol: Name) -> str:
    return re.sub(r"\W", "_", str(symbol), flags=re.ASCII)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def c_format(message: str) -> str:
    """A refusal's message as a format for its detail."""
    return c_string(message.replace("%", "%%").replace("{}", "%.4g", 1))


class Printer:
    REAL = "double"
    PRELUDE = _BITS
    ENTRY = "static const char *{name}(double *restrict v, const float *restrict table, const double *in, double *out)"
    ENTRY_START: ClassVar[list[str]] = []
    ENTRY_END: ClassVar[list[str]] = ["return NULL;"]
    CONTEXT, PASSED = "const double *v, const float *table", "v, table"
    """What a subroutine takes before its own arguments."""
    SUFFIX = ""
    """Keeps the names that two printers give in one file apart."""
    SPELLING: ClassVar[dict[str, str]] = {
        "and": "&&",
        "or": "||",
        "not": "!",
        "negative": "-",
        "abs": "fabs",
        "True": "1",
        "False": "0",
        "exponent": "exponent_of",
        "mantissa": "mantissa_of",
        **{name: f"own_{name}" for name in ELEMENTARY},
    }
    """Of the operations that C does not call by their own names."""

    def __init__(self, slots: Mapping[Name, str]) -> None:
        """`slots` gives the index into `v` of each stored symbol."""
        self._slots = slots
        self._texts = [self.PRELUDE]
        self._printed: dict[object, str] = {}
        """The C name of each subroutine, function and array that is among the texts."""
        self._locals: dict[Name, str] = {}
        self._indices: set[Name] = set()

    def file(self, procedures: Iterable[Procedure]) -> str:
        """The procedures as functions that the runtime can call, after all that they call themselves."""
        for procedure in procedures:
            self._entry(procedure)
        return "\n".join(self._texts)

    # Functions

    def _entry(self, procedure: Procedure) -> None:
        procedure, read = pruned(procedure)
        numbered = enumerate(procedure.arguments)
        loads = [f"const {self.REAL} {_argument(name)} = in[{n}];" for n, name in numbered if name in read]
        body = [*self.ENTRY_START, *loads, *self._body(procedure), *self.ENTRY_END]
        self._define(self.ENTRY.format(name=procedure.name), body)

    def _subroutine(self, procedure: Procedure) -> str:
        if procedure not in self._printed:
            name = self._printed[procedure] = f"{identifier(procedure.name)}_sub{len(self._printed)}{self.SUFFIX}"
            parameters = [self.CONTEXT, *self._parameters(procedure), f"{self.REAL} *restrict out"]
            self._define(f"static void {name}({', '.join(parameters)})", self._body(pruned(procedure)[0]))
        return self._printed[procedure]

    def _elementary(self, name: str) -> None:
        """Inlined, so that the compiler finds what a sine and a cosine share."""
        if name not in self._printed:
            procedure, own = pruned(elementary(name))[0], self.SPELLING[name]
            self._printed[name] = own
            head = f"static inline {self.REAL} {own}({', '.join(self._parameters(procedure))})"
            self._define(head, self._body(procedure, "return {result};"), guard=f"SINGLETRACK_{own.upper()}")

    def _array(self, numbers: tuple[float, ...]) -> str:
        if numbers not in self._printed:
            name = self._printed[numbers] = f"numbers_{len(self._printed)}{self.SUFFIX}"
            self._texts.append(f"static const double {name}[] = {{{', '.join(map(c_number, numbers))}}};\n")
        return self._printed[numbers]

    def _parameters(self, procedure: Procedure) -> list[str]:
        return [f"{self.REAL} {_argument(name)}" for name in procedure.arguments]

    def _body(self, procedure: Procedure, giving: str = "out[{n}] = {result};") -> list[str]:
        outer, self._indices = (self._locals, self._indices), set()
        self._locals = {name: identifier(name.name) for name in locals_of(procedure)}
        self._locals |= {name: _argument(name) for name in procedure.arguments}
        lines = list(self._block(procedure.body))
        lines += [giving.format(n=n, result=self._text(result)) for n, result in enumerate(procedure.results)]
        self._locals, self._indices = outer
        return lines

    def _define(self, head: str, body: list[str], guard: str = "") -> None:
        """The guard lets the sources of several units be compiled as one file."""
        text = "\n".join([f"{head} {{", *indented(body), "}\n"])
        self._texts.append(f"#ifndef {guard}\n#define {guard}\n{text}#endif\n" if guard else text)

    # Statements

    def _block(self, block: list[Statement]) -> Iterator[str]:
        for statement in block:
            yield from self._statement(statement)

    def _statement(self, statement: Statement) -> Iterator[str]:
        text = self._text
        match statement:
            case Assignment(name, value, "index"):
                yield f"const ptrdiff_t {text(name)} = {self._index(value)};"
                self._indices.add(name)
            case Assignment(target, value, declares):
                declaration = {"": "", "value": f"const {self.REAL} ", "mutable": f"{self.REAL} "}[declares]
                yield f"{declaration}{text(target)} = {text(value)};"
            case Branch(condition, body, other):
                yield f"if ({text(condition)}) {{"
                yield from indented(self._block(body))
                yield from ["} else {", *indented(self._block(other)), "}"] if other else ["}"]
            case Loop(_, _, body):
                yield from [self._loop_head(statement), *indented(self._block(body)), "}"]
            case Exit(condition):
                yield f"if ({text(condition)}) break;"
            case Refusal(condition, message, detail):
                yield f"if ({text(condition)}) return v[DETAIL] = {text(detail)}, {c_format(message)};"
            case Call():
                yield from self._call(statement, self.PASSED)

    def _loop_head(self, loop: Loop) -> str:
        name, end = self._locals[loop.index], (self._index if self._is_whole(loop.count) else self._text)(loop.count)
        self._indices.add(loop.index)
        return f"for (int {name} = 0; {name} < {end}; {name}++) {{"

    def _call(self, call: Call, context: str) -> Iterator[str]:
        names = list(map(self._text, call.results))
        array = f"{names[0]}_all"
        yield f"{self.REAL} {array}[{len(names)}];"
        yield f"{self._subroutine(call.callee)}({', '.join([context, *map(self._text, call.arguments), array])});"
        yield f"const {self.REAL} " + ", ".join(f"{name} = {array}[{n}]" for n, name in enumerate(names)) + ";"

    # Terms

    def _text(self, term: Term, loosest: int = _LOGIC) -> str:
        """In brackets if it binds more loosely than `loosest`. C then keeps the order of the arithmetic."""
        match term:
            case Operation(name, (left, right)) if name in _RANKS:
                rank = _RANKS[name]
                sides = self._text(left, rank if rank <= _SUM else rank - 1), self._text(right, rank - 1)
                text = sides[0] + (name if rank == _PRODUCT else f" {self.SPELLING.get(name, name)} ") + sides[1]
            case Operation("negative" | "not" as name, (operand,)):
                text, rank = self.SPELLING[name] + self._text(operand, _ATOM), _UNARY
            case Operation(name, operands):
                return self._function(name, operands)
            case bool():
                return self.SPELLING[str(term)]
            case float():
                text, rank = "NAN" if math.isnan(term) else c_number(term), _UNARY
            case _ if term in self._locals:
                return f"({self.REAL}){self._locals[term]}" if term in self._indices else self._locals[term]
            case _:
                return self._stored(term)
        return f"({text})" if rank > loosest else text

    def _function(self, name: str, operands: tuple[Term, ...]) -> str:
        match name, *operands:
            case "choose", *_:
                return "({} ? {} : {})".format(*map(self._text, operands))
            case "element", first, index:
                return f"v[{self._slot(first)} + {self._index(index)}]"
            case "sample", index:
                return f"(double)table[{self._index(index)}]"
            case "entry", index, *_:
                return f"{self._array(operands[1:])}[{self._index(index)}]"
        return self._applied(name, operands)

    def _applied(self, name: str, operands: tuple[Term, ...]) -> str:
        if name in ELEMENTARY:
            self._elementary(name)
        return f"{self.SPELLING.get(name, name)}({', '.join(map(self._text, operands))})"

    def _stored(self, name: Name) -> str:
        return f"v[{self._slot(name)}]"

    def _slot(self, name: Name) -> str:
        if name not in self._slots:
            raise FormulaError(f"the symbol {name} has no value: it is not a parameter, an input or a state")
        return self._slots[name]

    def _is_whole(self, term: Term) -> bool:
        if isinstance(term, Operation):
            return term.name in ("+", "-", "*") and all(map(self._is_whole, term.operands))
        return term.is_integer() if isinstance(term, float) else term in self._indices

    def _index(self, term: Term) -> str:
        """In whole numbers where that gives the same."""
        if not self._is_whole(term):
            return f"(ptrdiff_t){self._text(term, _ATOM)}"
        if isinstance(term, Operation):
            return f"({self._index(term.operands[0])} {term.name} {self._index(term.operands[1])})"
        return str(int(term)) if isinstance(term, float) else self._locals[term]


def _argument(name: Name) -> str:
    """The underscore keeps it apart from C's words and the printer's own."""
    return identifier(name) + "_"
