"""Procedures as C."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sympy import S
from sympy.printing.c import C99CodePrinter
from sympy.printing.precedence import PRECEDENCE

from singletrack.fmu.codegen.literals import c_number, c_string
from singletrack.model.symbolic.procedure import (
    Assignment,
    Branch,
    Call,
    Exit,
    Loop,
    Procedure,
    Program,
    Refusal,
    Scalar,
    Statement,
)
from singletrack.model.symbolic.pruning import pruned

_DECLARATIONS = {"": "", "value": "const double ", "mutable": "double ", "index": "const ptrdiff_t "}


def identifier(symbol: Scalar) -> str:
    return str(symbol).replace(".", "_")


def functions(program: Program, slots: Mapping[Scalar, str], procedures: Iterable[Procedure]) -> str:
    """The procedures as functions that the runtime can call, after all that they call themselves."""

    def stored(target: Scalar) -> bool:
        return target not in program.mutable

    # A printer for each, since the same symbol is an argument in one procedure and stored in another.
    texts = [Printer(slots).subroutine(pruned(body, stored)[0]) for body, _ in program.subroutines.values()]
    return "\n".join([*texts, *(Printer(slots).entry(*pruned(procedure, stored)) for procedure in procedures)])


class Printer(C99CodePrinter):  # type: ignore[misc]
    """SymPy finds the `_print_` methods by name."""

    def __init__(self, slots: Mapping[Scalar, str]) -> None:
        """`slots` gives the index into `v` of each stored symbol."""
        own = {name: name for name in ("larger", "smaller", "clamp")}
        super().__init__({"order": "none", "user_functions": own, "math_macros": {}})
        self._slots = slots
        self._arguments: set[Scalar] = set()
        self._expression = functools.cache(self._print)

    def entry(self, procedure: Procedure, used: set[Scalar]) -> str:
        """A procedure that the runtime calls."""
        head = "double *restrict v, const float *restrict table, const double *in, double *out"
        loads = [f"const double {identifier(a)} = in[{n}];" for n, a in enumerate(procedure.arguments) if a in used]
        return self._function(f"static const char *{procedure.name}({head})", procedure, loads, ["return NULL;"])

    def subroutine(self, procedure: Procedure) -> str:
        arguments = "".join(f"double {identifier(argument)}, " for argument in procedure.arguments)
        head = f"static void {procedure.name}(const double *v, const float *table, {arguments}double *restrict out)"
        return self._function(head, procedure, [], [])

    def _function(self, head: str, procedure: Procedure, before: list[str], after: list[str]) -> str:
        self._arguments = set(procedure.arguments)
        results = [f"out[{n}] = {self._expression(result)};" for n, result in enumerate(procedure.results)]
        return "\n".join([f"{head} {{", *_indented([*before, *self._block(procedure.body), *results, *after]), "}\n"])

    def _block(self, block: list[Statement]) -> Iterator[str]:
        text = self._expression
        for statement in block:
            match statement:
                case Assignment(target, value, declares):
                    yield f"{_DECLARATIONS[declares]}{text(target)} = {text(value)};"
                case Branch(condition, body, other):
                    yield f"if ({text(condition)}) {{"
                    yield from _indented(self._block(body))
                    yield from ["} else {", *_indented(self._block(other)), "}"] if other else ["}"]
                case Loop(index, count, body):
                    yield f"for (int {index} = 0; {index} < {text(count)}; {index}++) {{"
                    yield from [*_indented(self._block(body)), "}"]
                case Exit(condition):
                    yield f"if ({text(condition)}) break;"
                case Refusal(condition, message, detail):
                    literal = c_string(message.replace("%", "%%").replace("{}", "%.4g"))
                    yield f"if ({text(condition)}) return v[DETAIL] = {text(detail)}, {literal};"
                case Call(name, arguments, results):
                    array = f"{results[0]}_all"
                    yield f"double {array}[{len(results)}];"
                    yield f"{name}(v, table, {', '.join(map(text, arguments))}, {array});"
                    yield "const double " + ", ".join(f"{r} = {array}[{n}]" for n, r in enumerate(results)) + ";"

    def _print_Symbol(self, symbol: Scalar) -> str:
        stored = symbol in self._slots and symbol not in self._arguments
        return f"v[{self._slots[symbol]}]" if stored else identifier(symbol)

    def _print_Float(self, number: Scalar) -> str:
        return c_number(number)

    _print_Rational = _print_NumberSymbol = _print_Pi = _print_Float

    def _print_BooleanTrue(self, _: Any) -> str:
        return "1"

    def _print_BooleanFalse(self, _: Any) -> str:
        return "0"

    def _print_Or(self, either: Scalar) -> str:
        return " || ".join(f"({self._print(part)})" for part in either.args)

    def _print_Pow(self, power: Scalar) -> str:
        """By multiplication, since `pow` is slow and not the same on every platform."""
        base, exponent = power.args
        if exponent.is_negative:
            return f"(1.0/{self.parenthesize(base**-exponent, PRECEDENCE['Mul'])})"
        assert (2 * exponent).is_Integer, power
        factors = [self.parenthesize(base, PRECEDENCE["Mul"])] * int(exponent)
        if exponent % 1 == S.Half:
            factors.append(f"sqrt({self._print(base)})")
        return factors[0] if len(factors) == 1 else f"({'*'.join(factors)})"

    def _print_Function(self, call: Scalar) -> str:
        arguments = call.args
        match call.func.__name__:
            case "choose":
                return "({} ? {} : {})".format(*map(self._print, arguments))
            case "element":
                return f"v[{self._slots[arguments[0]]} + {self._print(arguments[1])}]"
            case "sample":
                return f"(double)table[{self._print(arguments[0])}]"
        return str(super()._print_Function(call))


def _indented(lines: Iterator[str] | list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
