"""The presets of bikes and terrains, which users name in place of a file."""

from importlib import resources
from pathlib import Path

from singletrack.harness.files.names import suggestion
from singletrack.model.errors import SingletrackError


def presets(kind: str) -> dict[str, Path]:
    folder = Path(str(resources.files("singletrack.harness.scenario"))) / "presets" / kind
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def preset_or_file(kind: str, choice: str | Path) -> Path:
    known = presets(f"{kind}s")
    if isinstance(choice, str) and choice.lower() in known:
        return known[choice.lower()]
    if not Path(choice).is_file():
        raise SingletrackError(
            f"{choice} is neither a file nor a {kind} preset ({', '.join(known)}){suggestion(str(choice), known, 0.7)}"
        )
    return Path(choice)
