"""The model against measured bicycles and a measured tyre. docs/validation.md has the sources and the files' form.

With the folder of those files, this prints that page's figures and draws its picture:

    uv run tests/validation.py FOLDER docs/validation.png
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from singletrack.harness import Bicycle, state_space, tyre

STEP = 0.01
START = ("initial.speed", "initial.roll", "initial.roll_rate", "initial.steer", "initial.steer_rate")


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def tyre_curves(kilopascals, load, degrees):
    """The city tyre's side force and aligning moment."""
    curves = tyre(load, values={"tyre": "city", "tyre_pressure": kilopascals * 1e3})
    rows = curves["slip_angle"] > 0
    angles = np.degrees(curves["slip_angle"][rows])
    return [np.interp(degrees, angles, curves[name][rows]) for name in ("lateral_force", "aligning_moment")]


def roll_rates(bicycle, start, gain, torques):
    """Under the rig's sampled controller, with these torques added."""
    rates = [bicycle.reset(dict(zip(START, start, strict=True)))[0]]
    for torque in torques[:-1]:
        rates.append(bicycle.step([torque - gain * rates[-1]])[0])
    return np.array(rates)


def steered(**choices):
    return Bicycle(["steer_torque"], ["frame.roll_rate"], STEP, **choices)


def fitted_weave(rates):
    """s + iω of c + exp(s t)(a cos ωt + b sin ωt), as the measured rides were fitted."""
    time = STEP * np.arange(len(rates))

    def misfit(weave):
        wave = np.exp(complex(*weave) * time)
        shapes = np.column_stack([np.ones_like(time), wave.real, wave.imag])
        return shapes @ np.linalg.lstsq(shapes, rates)[0] - rates

    return complex(*least_squares(misfit, [-2.5, 8], method="lm").x)


def assisted_weave(speed, kappa, **choices):
    """The least damped oscillation under steer_torque = −kappa (4.7 − speed) roll_rate."""
    model = state_space(speed, **choices)
    model = model.select(model.states[: model.states.index("lean_angle")], ["steer_torque"])
    feedback = -kappa * (4.7 - speed) * np.equal(model.states, "frame.roll_rate")
    values = np.linalg.eigvals(model.A + model.B * feedback)
    return max(values[values.imag > 1], key=np.real)


class Replays(NamedTuple):
    runs: np.ndarray
    measured: list
    simulated: list

    def weaves(self):
        return np.array([fitted_weave(rates) for rates in self.simulated])

    def figures(self):
        errors = self.weaves() - (self.runs["real"] + 1j * self.runs["imaginary"])
        misfit = rms(np.concatenate(self.simulated) - np.concatenate(self.measured))
        spread = rms(np.concatenate([rates - rates.mean() for rates in self.measured]))
        return f"{rms(errors.real):.2f} / {rms(errors.imag):.2f} /s; in time {misfit / spread:.0%}"


def table(folder, name):
    return np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)


def replayed(folder, kind, **choices):
    """Each run from its first sample. Those at 1.5 m/s scatter too much to be scored."""
    runs, series = table(folder, f"sbw_{kind}_runs"), table(folder, f"sbw_{kind}_series")
    result = Replays(runs[runs["speed"] > 2], [], [])
    with steered(**choices) as bicycle:
        for run in result.runs:
            rows = series[series["run"] == run["run"]]
            first = [rows[name][0] for name in ("roll", "roll_rate", "steer_angle")]
            torques = rows["input_torque"] if kind == "sine" else np.zeros(len(rows))
            result.measured.append(rows["roll_rate"])
            start = [run["speed"], *first, run["initial_steer_rate"]]
            result.simulated.append(roll_rates(bicycle, start, run["gain"], torques))
    return result


def draw_tyre(folder, force_axes, moment_axes):
    data = table(folder, "tyre_curves")
    for pressure, style, marker in ((300, "--", "s"), (400, "-", "o")):
        errors = []
        for load, colour in zip((340, 400, 490), ("#2f9e44", "#1971c2", "#d9480f"), strict=True):
            rows = data[(data["pressure_kpa"] == pressure) & (data["load"] == load)]
            measured, degrees = [rows["lateral_force"], rows["aligning_moment"]], np.linspace(0.25, 6, 24)
            errors.append(np.subtract(tyre_curves(pressure, load, rows["slip_angle_deg"]), measured))
            for axes, points, line in zip(
                (force_axes, moment_axes), measured, tyre_curves(pressure, load, degrees), strict=True
            ):
                axes.plot(rows["slip_angle_deg"], np.abs(points), marker, color=colour, markersize=4, fillstyle="none")
                axes.plot(degrees, np.abs(line), style, color=colour, linewidth=1, label=f"{load} N, {pressure} kPa")
        force, moment = np.concatenate(errors, axis=1)
        print(f"tyre at {pressure} kPa: {rms(force):.1f} N, {rms(moment[~np.isnan(moment)]):.2f} N·m")
    force_axes.set(title="City tyre", xlabel="Slip angle (°)", ylabel="Side force (N)")
    moment_axes.set(xlabel="Slip angle (°)", ylabel="Aligning moment (N·m)")
    force_axes.legend(frameon=False, fontsize=8)


def draw_weaves(axes, title, speeds, measured, models):
    for part, one, label in ((np.real, axes[0], "Weave, real (1/s)"), (np.imag, axes[1], "Weave, imaginary (1/s)")):
        one.plot(speeds, part(measured), "ko", markersize=4, fillstyle="none", label="measured")
        for (name, weaves), colour in zip(models.items(), ("#868e96", "#1971c2"), strict=True):
            means = [np.mean(part(weaves)[speeds == speed]) for speed in np.unique(speeds)]
            one.plot(np.unique(speeds), means, color=colour, label=name)
        one.set(xlabel="Speed (m/s)", ylabel=label)
    axes[0].set_title(title)
    axes[0].legend(frameon=False, fontsize=8)


def main(folder, picture):
    from matplotlib.figure import Figure

    from singletrack.harness.analysis.plots import save

    figure = Figure((14, 6.5), layout="constrained")
    by_tyre, by_wire, in_time, assisted = figure.subplots(2, 4).T
    draw_tyre(folder, *by_tyre)

    measured_bike = folder / "SteerByWireBenchmark.txt"
    bikes = {
        "Whipple": {"bike": measured_bike},
        "city tyres alone": {"bike": measured_bike, "values": {"tyre": "city"}},
        "model": {"bike": "steer_by_wire"},
    }
    decays = {name: replayed(folder, "decay", **choices) for name, choices in bikes.items()}
    sines = {name: replayed(folder, "sine", **choices) for name, choices in bikes.items()}
    for name in bikes:
        misfit = rms([rms(a - b) / a.std() for a, b in zip(*sines[name][1:], strict=True)])
        print(f"steer-by-wire, {name}: {decays[name].figures()}; its sines in time {misfit:.0%}")
    runs, shown = decays["model"].runs, ("Whipple", "model")
    weaves = {name: decays[name].weaves() for name in shown}
    draw_weaves(by_wire, "Steer-by-wire bicycle", runs["speed"], runs["real"] + 1j * runs["imaginary"], weaves)

    for axes, rides, title in ((in_time[0], decays, "After a push"), (in_time[1], sines, "Under a sine torque")):
        misfits = [rms(a - b) / a.std() for a, b in zip(*rides["model"][1:], strict=True)]
        median = np.argsort(misfits)[len(misfits) // 2]
        time = STEP * np.arange(len(rides["model"].measured[median]))
        axes.plot(time, rides["model"].measured[median], "k.", markersize=3)
        for name, colour in zip(shown, ("#868e96", "#1971c2"), strict=True):
            axes.plot(time, rides[name].simulated[median], color=colour)
        axes.set(title=f"{title}: the median run", xlabel="Time (s)", ylabel="Roll rate (rad/s)")

    rows = table(folder, "balance_assist_weave")
    rows, bike = rows[rows["speed"] < 4.7], folder / "BalanceAssistBenchmark.txt"
    measured, weaves = rows["real"] + 1j * rows["imaginary"], {}
    for name, values in (("Whipple", {}), ("model", {"tyre": "city"})):
        weaves[name] = np.array([assisted_weave(r["speed"], r["kappa"], bike=bike, values=values) for r in rows])
        errors = weaves[name] - measured
        print(f"balance assist, {name}: {rms(errors.real):.2f} / {rms(errors.imag):.2f} /s")
    draw_weaves(assisted, "Balance-assist bicycle", rows["speed"], measured, weaves)
    save(figure, picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
