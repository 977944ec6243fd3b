"""The types of symbolic values. At run time they are SymPy's; `algebra.pyi` tells a type checker what they can do."""

from typing import Any

Expression = Scalar = Condition = Vector = Tensor = Any
