"""What the parts of generated ground share: blends, and quantities that may be written with their unit."""

from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from singletrack.harness.files.quantities import quantity
from singletrack.model.analysis.state_space import Array
from singletrack.model.errors import SingletrackError


def eased(share: Array) -> Array:
    """From 0 to 1 as `share` goes from 0 to 1, with no kink at either end."""
    share = np.clip(share, 0, 1)
    return share**2 * (3 - 2 * share)


def _in_unit(unit: str, value: Any) -> Any:
    try:
        return quantity(value, unit, repr(value)) if isinstance(value, str) else value
    except SingletrackError as error:
        raise ValueError(error) from None


Metres = Annotated[float, BeforeValidator(partial(_in_unit, "m"))]
Angle = Annotated[float, BeforeValidator(partial(_in_unit, "rad"))]
Ratio = Annotated[float, BeforeValidator(partial(_in_unit, "1"))]
Position = Annotated[Metres, Field(ge=-1e8, le=1e8)]
Length = Annotated[Metres, Field(gt=0, le=1e4)]
Height = Annotated[Metres, Field(ge=-10, le=10)]
