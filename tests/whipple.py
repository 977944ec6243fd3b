"""The linear Whipple bicycle in closed form (Meijaard et al. 2007, appendix A), from its 26 parameters with z down."""

from types import SimpleNamespace

import numpy as np
from scipy.optimize import brentq


def _moments(p, letter, x=None, z=None):
    """Mass, and first and second moments about the rear contact: m, mx, mz, Ixx, Ixz, Izz."""
    m, xx = p[f"m{letter}"], p[f"I{letter}xx"]
    x, z = (p[f"x{letter}"], p[f"z{letter}"]) if x is None else (x, z)
    return np.array(
        [m, m * x, m * z, xx + m * z * z, p.get(f"I{letter}xz", 0) - m * x * z, p.get(f"I{letter}zz", xx) + m * x * x]
    )


def with_rider(bike, rider):
    m, mx, mz, xx, xz, zz = _moments(bike, "B") + _moments(rider, "B")
    return bike | {
        "mB": m,
        "xB": mx / m,
        "zB": mz / m,
        "IBxx": xx - mz**2 / m,
        "IBxz": xz + mx * mz / m,
        "IBzz": zz - mx**2 / m,
    }


def self_stable(parameters):
    p, front = (
        SimpleNamespace(**parameters),
        _moments(parameters, "H") + _moments(parameters, "F", parameters["w"], -parameters["rF"]),
    )
    _, mx, mz, xx, xz, zz = front + _moments(parameters, "B") + _moments(parameters, "R", 0, -p.rR)
    sine, cosine, foot = np.sin(p.lam), np.cos(p.lam), p.w + p.c
    # The front assembly about the steer axis, which meets the ground at `foot`.
    m_a, mx_a, mz_a, xx_a, xz_a, zz_a = front
    lever = (mx_a - m_a * foot) * cosine - mz_a * sine
    with_roll = xx_a * sine + (xz_a + foot * mz_a) * cosine
    with_yaw = xz_a * sine + (zz_a - foot * mx_a) * cosine
    own = with_roll * sine + with_yaw * cosine - foot * cosine * lever

    ratio, front_spin = p.c / p.w * cosine, p.IFyy / p.rF
    spin, static = p.IRyy / p.rR + front_spin, lever + ratio * mx
    gyroscopic = ratio * spin + front_spin * cosine
    mass = [[xx, with_roll + ratio * xz], [with_roll + ratio * xz, own + 2 * ratio * with_yaw + ratio**2 * zz]]
    gravity = np.array([[mz, -static], [-static, -static * sine]])
    centrifugal = np.array([[0, spin - mz], [0, static + front_spin * sine]]) * cosine / p.w
    damping = np.array(
        [
            [0, gyroscopic + xz * cosine / p.w - ratio * mz],
            [-gyroscopic, (with_yaw + ratio * zz) * cosine / p.w + ratio * static],
        ]
    )

    def growth(speed):
        lower = -np.linalg.solve(mass, np.hstack([p.g * gravity + speed**2 * centrifugal, speed * damping]))
        return np.linalg.eigvals(np.vstack([np.eye(2, 4, 2), lower])).real.max()

    steadiest = min(np.arange(1, 10, 0.02), key=growth)
    return brentq(growth, 1, steadiest, xtol=1e-12), brentq(growth, steadiest, 10, xtol=1e-12)
