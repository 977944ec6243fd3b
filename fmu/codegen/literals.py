"""Numbers and text as C."""

import math


def c_number(value: float) -> str:
    return repr(float(value)) if math.isfinite(value) else "INFINITY" if value > 0 else "-INFINITY"


def c_string(text: str) -> str:
    """Anything that C could read as more than text becomes an octal escape."""
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in text.encode()) + '"'
