"""Where the joints are and how each body moves, rebuilt from a single-pivot bicycle's outputs."""

import numpy as np


def velocities(r, body):
    """Of the centre and about it, from the outputs for the frame and the joints."""
    p, frame = r.parameters, r.rotation("frame")
    tilt, origin = p["geometry.steer_axis_tilt"], r.vectors("frame.")
    axis, left, here = frame.apply([-np.sin(tilt), 0, np.cos(tilt)]), frame.apply([0, 1, 0]), r.vectors(f"{body}.")
    spin = frame.apply(r.vectors("imu.g"))
    velocity, centres = r.vectors("frame.v") + np.cross(spin, here - origin), joint_centres(r)
    steer, swing = ("headset", axis, "steer_rate"), ("swingarm_pivot", left, "swingarm.rate")
    hinges = {
        "frame": [], "torso": [("saddle", frame.apply([1, 0, 0]), "lean_rate")], "handlebar": [steer], "fork": [steer],
        "front_wheel": [steer, ("front_axle", r.rotation("fork").apply([0, 1, 0]), "front_wheel.spin_rate")],
        "swingarm": [swing], "rear_wheel": [swing, ("rear_axle", left, "rear_wheel.spin_rate")],
    }  # fmt: skip
    for joint, direction, rate in hinges[body]:
        spin = spin + direction * r[rate][:, None]
        velocity = velocity + np.cross(direction * r[rate][:, None], here - centres[joint])
    return velocity + axis * r["fork.rate"][:, None] * (body in ("fork", "front_wheel")), spin


def design(p, name):
    return np.array([p[f"{name}_x"], 0, p[f"{name}_z"]])


def located(r, body, point):
    return r.vectors(f"{body}.") + r.rotation(body).apply(point - design(r.parameters, f"{body}.com"))


def joint_centres(r):
    p = r.parameters
    axis = np.array([-np.sin(p["geometry.steer_axis_tilt"]), 0, np.cos(p["geometry.steer_axis_tilt"])])
    foot = np.array([p["geometry.wheelbase"] + p["geometry.trail"], 0, 0])
    headset = located(r, "frame", foot + axis * (axis @ (design(p, "handlebar.com") - foot)))
    return {
        "saddle": located(r, "frame", design(p, "torso.pivot")),
        "headset": headset,
        "fork": headset,
        "front_axle": r.vectors("front_wheel."),
        "swingarm_pivot": located(r, "frame", design(p, "swingarm.pivot")),
        "rear_axle": r.vectors("rear_wheel."),
    }
