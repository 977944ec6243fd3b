"""The bicycle's symbols. `p` holds the parameters: `p.frame.mass`."""

from sympy import Matrix

from singletrack.model.bicycle.variables import VARIABLES
from singletrack.model.symbolic.definition import namespace, symbols_of

PARAMETER_SYMBOLS = symbols_of(VARIABLES, "parameter")
INPUT_SYMBOLS = symbols_of(VARIABLES, "input")
STATE_SYMBOLS = {name.removeprefix("state."): symbol for name, symbol in symbols_of(VARIABLES, "state").items()}

p = namespace(PARAMETER_SYMBOLS)
IDEAL = p.ideal_rolling > 0

X, Y, Z, ZERO = Matrix([1, 0, 0]), Matrix([0, 1, 0]), Matrix([0, 0, 1]), Matrix([0, 0, 0])
