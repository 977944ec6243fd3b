"""Everything that a ride needs, resolved once from the user's options. Every command and function starts here."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from singletrack.harness.files.csv_reading import headings_of
from singletrack.harness.files.names import flattened, seconds
from singletrack.harness.files.writing import guard, note_read
from singletrack.harness.scenario import chain
from singletrack.harness.scenario.bikes import Bike, read_bike
from singletrack.harness.scenario.limits import STEP, check_step, step_count
from singletrack.harness.scenario.options import Columns, Controller, Options, Use, only
from singletrack.harness.scenario.recorded import Recorded, Restart, model_mark, on_ground_of, recorded, settings_of
from singletrack.harness.scenario.terrain.course import Course, read_course
from singletrack.model.bicycle.configuration import Configuration
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.variables import Value

log = logging.getLogger("singletrack")
_OF_THE_LIMBS = ("crouch_command", "shift_command")


class Sources(NamedTuple):
    """What the files say, before any single value is laid over it. Variants share it."""

    bike: Bike
    course: Course
    recorded: Recorded
    joystick: Mapping[str, Value] | None
    files: frozenset[Path]


@dataclass(frozen=True, eq=False)
class Scenario:
    options: Options
    """As they were given, but for the files that the ride opens, which no longer depend on the working folder."""
    use: Use
    sources: Sources
    bike: Bike
    """With its ground and its start."""
    path: Path | None
    """The table of the line to ride."""
    controllers: tuple[Controller, ...]
    connect: tuple[tuple[str, str], ...]
    """Each a controller's port, and the variable or the number that it is wired to."""
    joystick: Mapping[str, Value] | None
    inputs: Path | Columns | None
    step: float
    duration: float | None
    """None if none was asked for."""
    restarts: tuple[Restart, ...]

    @property
    def configuration(self) -> Configuration:
        return self.bike.configuration

    @property
    def parameters(self) -> dict[str, Value]:
        """All of the bicycle's, and the inputs that are held."""
        return self.bike.parameters

    @property
    def rider(self) -> Controller | None:
        return next((each for each in self.controllers if each.name == chain.RIDER), None)

    @property
    def held(self) -> list[str]:
        """The inputs that the user has set. A trim's, which come with its offsets, are only for the start."""
        names = {name.strip().lower() for name in self.options.get("values") or ()}
        if any(name.startswith("offset.") for name in names):
            return []
        return [name for name in self.bike.given if name.lower() in names and self.bike.settings[name].role == "input"]

    @property
    def files(self) -> frozenset[Path]:
        """All that have been read, or will be."""
        return self.sources.files | self.ridden_files

    @property
    def ridden_files(self) -> frozenset[Path]:
        """Those that the ride itself opens, and so another machine needs."""
        named = [self.bike["terrain.file"], self.rider and self.rider.values.get("path.file")]
        opened = [self.path, self.inputs, *(each.source for each in self.controllers)]
        return frozenset([*(Path(str(name)) for name in named if name), *(f for f in opened if isinstance(f, Path))])

    def number(self, name: str) -> float:
        return float(self.parameters[name])

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """The FMU's refusals, in the words of the user's bike file."""
        try:
            yield
        except SingletrackError as error:
            error.args = self.bike.explained(error).args
            raise

    def variant(self, values: Mapping[str, Any], place: str = "--vary", /, **changes: Unpack[Options]) -> "Scenario":
        """What `resolve` gives with these values and options as well. Files are read again only for other options."""
        options = self.options | changes
        return _scenario(options, self.use, _read(options, self.use) if changes else self.sources, values, place)

    def relocated(self, where: Callable[[Path], Path]) -> "Scenario":
        """With each of `ridden_files` in another place. Do this last: a variant goes back to the first places."""

        def moved(source: Any) -> Any:
            return where(source) if isinstance(source, Path) else source

        grid = self.bike["terrain.file"]
        return replace(
            self,
            bike=self.bike.with_values({"terrain.file": where(Path(grid))}) if grid else self.bike,
            path=moved(self.path),
            inputs=moved(self.inputs),
            controllers=tuple(each._replace(source=moved(each.source)) for each in self.controllers),
        )


def resolve(use: Use | None = None, /, **options: Unpack[Options]) -> Scenario:
    """Each option is used or refused. Only a sag's search runs the FMU; what it alone can refuse waits for the ride."""
    use, options = use or Use(), only(Options, options)
    return _scenario(options, use, _read(options, use), {}, "--set")


def _read(options: Options, use: Use) -> Sources:
    with guard() as reading:
        bike = _bike(options).naming((*use.names, *_wired(options)))
        recording = recorded(bike)
        if bike.recording and options.get("inputs") is not None and recording.model != model_mark():
            log.warning("The model has changed since this was recorded, so the ride may differ from the recording.")
        course = read_course(options.get("terrain"), options.get("path"), bike, use.terrain, recording.path)
        joystick = None
        if use.has_joystick:
            from singletrack.harness.scenario.joystick_settings import joystick_values

            joystick = joystick_values(use.joystick_settings, {})
    return Sources(bike.with_values(course.values, course.place), course, recording, joystick, frozenset(reading.read))


def _wired(options: Options) -> list[str]:
    """The names that the user's controllers read and write, which may be those of optional parts."""
    own = [source for source in chain.sources(options.get("controller")) if source is not chain.RIDER]
    if not own:
        return []
    from singletrack.harness.cosim.controllers import port_names

    connect = chain.connections(options.get("connect") or {}, chain.controllers(own, {}))
    return [*(name for source in own for name in port_names(source)), *(name for _, name in connect)]


def _bike(options: Options) -> Bike:
    """A result that is given as the inputs brings its bicycle, or for another bicycle its ground.

    Any other inputs switch on the optional parts that their columns name.
    """
    choice, rider_file, inputs = options.get("bike"), options.get("rider_file"), options.get("inputs")
    parts = options.get("parts") or ()
    parts = [parts] if isinstance(parts, str | Path) else parts
    for file in (choice, rider_file, *parts):
        if file:
            note_read(Path(file))
    if inputs is None:
        return read_bike(choice, rider_file, parts)
    table = Path(inputs) if isinstance(inputs, str) else inputs
    if not isinstance(table, Path) and not hasattr(table, "keys"):
        raise SingletrackError('inputs are a CSV file, or columns by name, as in {"time": [...], "roll_torque": [...]}')
    if not isinstance(table, Path) or not (settings := settings_of(table)).is_file():
        return read_bike(choice, rider_file, parts).naming(headings_of(table))
    if choice:
        return on_ground_of(settings, read_bike(choice, rider_file, parts))
    log.info("Using the bicycle and ground of %s", settings)
    return read_bike(settings, rider_file, parts)


def _scenario(options: Options, use: Use, sources: Sources, more: Mapping[str, Any], place: str) -> Scenario:
    values = chain.overlaid(flattened(options.get("values") or {}), flattened(more))
    bike = sources.bike.with_values(chain.of_bicycle(values), place)
    controllers = chain.controllers(options.get("controller"), values)
    has_rider = any(each.name == chain.RIDER for each in controllers)
    if options.get("path") is not None and not (has_rider or use.takes_path):
        raise SingletrackError("--path is for the built-in rider to follow; add --controller rider")
    inputs, step, duration = options.get("inputs"), options.get("step"), options.get("duration")
    step = check_step((sources.recorded.step or STEP) if step is None else seconds(step, "the step"))
    if duration is not None:
        step_count(duration := seconds(duration, "the duration"), step)
    inputs = Path(inputs).absolute() if isinstance(inputs, str | Path) else inputs
    scenario = Scenario(
        options=options | {"values": values, "controller": [each.source for each in controllers], "inputs": inputs},
        use=use,
        sources=sources,
        bike=bike,
        path=sources.course.path({name: bike[name] for name in ("initial.x", "initial.y", "initial.yaw")}),
        controllers=controllers,
        connect=chain.connections(options.get("connect") or {}, controllers),
        joystick=_joystick(sources.joystick, chain.of_unit("joystick", values)),
        inputs=inputs,
        step=step,
        duration=duration,
        restarts=() if inputs is None else sources.recorded.restarts,
    )
    for name in scenario.held:
        if name in _OF_THE_LIMBS and bike[name] and not bike["posture"]:
            raise SingletrackError(f"{name} is set, but the rider is rigid; set posture to seated or standing")
    for file in scenario.ridden_files:
        note_read(file)
    return scenario


def _joystick(from_file: Mapping[str, Value] | None, changes: Mapping[str, Any]) -> Mapping[str, Value] | None:
    if from_file is None:
        chain.refuse_unused("joystick", changes)
        return None
    from singletrack.harness.scenario.joystick_settings import joystick_values

    return {**from_file, **joystick_values(None, changes)}
