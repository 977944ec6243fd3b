"""Parameters from a logged ride."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from singletrack.fmu.packaging import native
from singletrack.harness.analysis.fitting.logs import read_log
from singletrack.harness.analysis.fitting.result import Fit, doubts, is_fitted_bike
from singletrack.harness.analysis.fitting.search import Search
from singletrack.harness.analysis.fitting.unknowns import settings_of, unknowns_of
from singletrack.harness.files.writing import claim, guarded
from singletrack.harness.scenario.options import Choices, Columns, File, Use, only
from singletrack.harness.scenario.scenario import resolve
from singletrack.model.analysis.state_space import places
from singletrack.model.errors import SingletrackError

_OF_THE_RIDE = ("terrain.", "initial.", "offset.")


@guarded
def fit(
    log: File | Columns,
    free: Sequence[str],
    match: Sequence[str],
    output: File | None = None,
    **choices: Unpack[Choices],
) -> Fit:
    """The `free` parameters with which the model best follows the log's `match` columns, under its inputs.

    The search starts from the bike that is given. `output` is a bike file to write.
    """
    free, match = ([names] if isinstance(names, str) else list(names) for names in (free, match))
    source = Path(log) if isinstance(log, str | Path) else log
    if output and Path(output).suffix.lower() != ".toml":
        raise SingletrackError(f"{output}: a bike file's name ends in .toml")
    claim(output, own=is_fitted_bike)
    scenario = resolve(Use(names=(*free, *match)), inputs=source, **only(Choices, choices))
    variables = {variable.name: variable for variable in native.bicycle(scenario.configuration).interface.variables}
    outputs = {name.lower(): name for name, v in variables.items() if v.role == "output" and v.kind is float}
    match = [outputs.get(name.strip().lower(), name) for name in match]
    if not places(match, list(outputs.values()), "output"):
        raise SingletrackError("--match must name at least one output")
    unknowns, logged = unknowns_of(free, scenario, variables), read_log(source, match, variables)

    found = Search(scenario, logged, match, unknowns).run()
    names, spreads = [unknown.name for unknown in unknowns], np.sqrt(np.diagonal(found.covariance))
    indistinguishable, undetermined = doubts(names, found.covariance, found.sizes)
    bike = scenario.variant(settings_of(unknowns, found.values.tolist()), "--free").bike.stored()
    result = Fit(
        values=dict(zip(names, found.values.tolist(), strict=True)),
        uncertainties=dict(zip(names, spreads.tolist(), strict=True)),
        correlations=found.covariance / np.outer(spreads, spreads),
        indistinguishable=indistinguishable,
        undetermined=undetermined,
        settled=found.settled,
        time=logged.step * np.arange(len(logged.measured), dtype=float),
        measured=dict(zip(match, logged.measured.T, strict=True)),
        simulated=dict(zip(match, found.simulated.T, strict=True)),
        bike={
            name: value
            for name, value in bike.items()
            if not (name.startswith(_OF_THE_RIDE) or (name in variables and variables[name].role == "input"))
        },
    )
    if output:
        result.write(Path(output))
    return result
