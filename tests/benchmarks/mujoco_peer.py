"""Any single-pivot bike as a MuJoCo model, with the contact settings that were the fastest and quietest found.

Its rider is rigid but for the lean, so it has two freedoms fewer than the standing one that it is compared with.
"""

from contextlib import contextmanager

import mujoco
import numpy as np
from mujoco import rollout

STEP = 1e-3
WHIPPLE_OPTIONS = 'integrator="implicit" cone="elliptic" impratio="1000"'
SUSPENSION_OPTIONS = 'integrator="implicitfast" cone="elliptic" impratio="10"'


def _inertial(p, body):
    inertia = " ".join(str(max(p[f"{body}.I{axes}"], 1e-9)) for axes in ("xx", "yy", "zz"))
    centre = f"{p[f'{body}.com_x']} 0 {p[f'{body}.com_z']}"
    return f'<inertial pos="{centre}" mass="{p[f"{body}.mass"]}" fullinertia="{inertia} 0 {p[f"{body}.Ixz"]} 0"/>'


def _wheel(p, name, x):
    radius, ixx, iyy = (p[f"{name}.{key}"] for key in ("radius", "Ixx", "Iyy"))
    # An ellipsoid with the tyre's crown radius; at 1 mm it is a knife edge in effect.
    crown = p[f"{name}.crown_half_width"] ** 2 / max(p[f"{name}.crown_depth"], 1e-9)
    return f"""<body pos="{x} 0 {radius}"><joint name="{name}" axis="0 1 0"/>
        <inertial pos="0 0 0" mass="{p[f"{name}.mass"]}" diaginertia="{ixx} {iyy} {ixx}"/>
        <geom name="{name}" type="ellipsoid" size="{radius} {max(np.sqrt(crown * radius), 1e-3)} {radius}"/></body>"""


def _model(options, contact, step, ground, bodies, extra=""):
    pairs = "".join(f'<pair geom1="ground" geom2="{w}_wheel" condim="3" {contact}/>' for w in ("rear", "front"))
    return mujoco.MjModel.from_xml_string(f"""<mujoco><compiler angle="radian"/>
        <option timestep="{step}" {options}><flag island="disable"/></option>
        <default><geom contype="0" conaffinity="0"/></default><contact>{pairs}</contact>{extra}
        <worldbody>{ground}<body><freejoint/>{bodies}</body></worldbody></mujoco>""")


def _steer_axis(p):
    tilt = p["geometry.steer_axis_tilt"]
    return f"{p['geometry.wheelbase'] + p['geometry.trail']} 0 0", f"{-np.sin(tilt)} 0 {np.cos(tilt)}"


def whipple(p, step=STEP):
    """Six free speeds, the steer and two spins. The torso is welded on."""
    foot, axis = _steer_axis(p)
    bodies = f"""{_inertial(p, "frame")}<body>{_inertial(p, "torso")}</body>{_wheel(p, "rear_wheel", 0)}
        <body><joint name="steer" pos="{foot}" axis="{axis}"/>{_inertial(p, "handlebar")}
        {_wheel(p, "front_wheel", p["geometry.wheelbase"])}</body>"""
    # This solreffriction cancels slip within one step.
    contact = f'friction="2 2 0 0 0" solref="{4 * step} 1" solreffriction="0 {-1 / step}"'
    actuators = '<actuator><motor joint="steer"/><motor joint="rear_wheel"/></actuator>'
    return _model(WHIPPLE_OPTIONS, contact, step, '<geom name="ground" type="plane" size="0 0 1"/>', bodies, actuators)


def suspended(p, lever, heights=None, extent=None, step=STEP):
    """`lever` is the shock's stroke per swingarm angle. `heights` span x from 0 and y about 0, by `extent`."""
    foot, axis = _steer_axis(p)
    damping = {u: (p[f"{u}.compression_damping"] + p[f"{u}.rebound_damping"]) / 2 for u in ("fork", "shock")}
    bodies = f"""{_inertial(p, "frame")}
        <body><joint pos="{p["swingarm.pivot_x"]} 0 {p["swingarm.pivot_z"]}" axis="0 1 0"
            stiffness="{p["shock.stiffness"] * lever**2}" damping="{damping["shock"] * lever**2}"
            springref="{-p["shock.preload"] / lever}"/>{_inertial(p, "swingarm")}{_wheel(p, "rear_wheel", 0)}</body>
        <body><joint name="steer" pos="{foot}" axis="{axis}" damping="{p["steering.damping"]}"/>
            {_inertial(p, "handlebar")}
            <body><joint type="slide" axis="{axis}" stiffness="{p["fork.stiffness"]}" damping="{damping["fork"]}"
                springref="{-p["fork.preload"]}"/>{_inertial(p, "fork")}
                {_wheel(p, "front_wheel", p["geometry.wheelbase"])}</body></body>
        <body><joint pos="{p["torso.pivot_x"]} 0 {p["torso.pivot_z"]}" axis="1 0 0" stiffness="3000" damping="200"/>
            {_inertial(p, "torso")}</body>"""
    ground, extra = '<geom name="ground" type="plane" size="0 0 1"/>', ""
    if heights is not None:
        size = f"{extent[0] / 2} {extent[1] / 2} {np.ptp(heights)} 1"
        extra = f'<asset><hfield name="h" nrow="{len(heights)}" ncol="{heights.shape[1]}" size="{size}"/></asset>'
        ground = f'<geom name="ground" type="hfield" hfield="h" pos="{extent[0] / 2} 0 {heights.min()}"/>'
    extra += '<actuator><motor joint="steer"/><motor joint="rear_wheel"/></actuator>'
    model = _model(SUSPENSION_OPTIONS, 'friction="1 1 0 0 0" solref="0.05 0.4"', step, ground, bodies, extra)
    if heights is not None:
        model.hfield_data[:] = ((heights - heights.min()) / np.ptp(heights)).ravel()
    return model


class Peer:
    """The same calls as singletrack's `Bicycle`, with steer and pedal torque as inputs."""

    def __init__(self, model, p, place, settling=0.0):
        self.model, self.data, self._p, self._place, self._settling = model, mujoco.MjData(model), p, place, settling
        self.substeps = round(0.01 / model.opt.timestep)
        self.reset()

    def reset(self):
        p, data = self._p, self.data
        mujoco.mj_resetData(self.model, data)
        data.qpos[:3] = self._place
        if self._settling:
            mujoco.mj_step(self.model, data, round(self._settling / self.model.opt.timestep))
        data.qvel[:] = 0
        data.qvel[0], data.qvel[3] = p["initial.speed"], p["initial.roll_rate"]
        for wheel in ("rear_wheel", "front_wheel"):
            data.joint(wheel).qvel = p["initial.speed"] / p[f"{wheel}.radius"]

    def advance(self, inputs):
        self.data.ctrl = inputs
        mujoco.mj_step(self.model, self.data, self.substeps)

    def step(self, inputs):
        self.advance(inputs)
        return self.data.qpos.copy(), self.data.qvel.copy()

    def senses(self):
        """What the rider reads. MuJoCo's loads chatter, so the rider is told that both wheels are down."""
        data = self.data
        w, x, y, z = data.qpos[3:7]
        return {
            "speed": np.linalg.norm(data.qvel[:3]),
            "frame.yaw": np.arctan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z)),
            "frame.yaw_rate": data.qvel[5],
            "frame.roll": np.arcsin(2 * (y * z + w * x)),
            "frame.roll_rate": data.qvel[3],
            "steer_angle": data.joint("steer").qpos[0],
            "steer_rate": data.joint("steer").qvel[0],
            "rear_wheel.contact_x": data.qpos[0],
            "rear_wheel.contact_y": data.qpos[1],
            "rear_wheel.normal_force": 500.0,
            "front_wheel.normal_force": 400.0,
        }


@contextmanager
def rollouts(peers, inputs, threads):
    """A call that rides each peer from its start. The inputs are by peer, 10 ms step and torque."""
    model, kind = peers[0].model, mujoco.mjtState.mjSTATE_FULLPHYSICS
    starts, controls = (
        np.empty((len(peers), mujoco.mj_stateSize(model, kind))),
        inputs.repeat(peers[0].substeps, axis=1),
    )
    for peer, start in zip(peers, starts, strict=True):
        peer.reset()
        mujoco.mj_getState(model, peer.data, start, kind)
    datas, states = [mujoco.MjData(model) for _ in range(threads)], np.empty((*controls.shape[:2], starts.shape[1]))
    with rollout.Rollout(nthread=threads) as pool:
        yield lambda: pool.rollout(model, datas, starts, controls, state=states)
    assert np.abs(states[:, -1, 5]).max() < 0.2, "the rides must stay up to be worth timing"
