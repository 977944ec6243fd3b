"""Users' files of parts: running them, and telling the user which line a mistake is on."""

import inspect
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from singletrack.model.bicycle.configuration import PartFile
from singletrack.model.bicycle.part import Part
from singletrack.model.errors import SingletrackError
from singletrack.model.symbolic.records import DeclarationError


def load(file: PartFile) -> list[type[Part]]:
    """The classes of parts that it defines, but for those that only serve its others as a base or a member."""
    names: dict[str, object] = {"__name__": __name__ + ".file"}
    exec(compile(file.source, file.name, "exec"), names)
    classes = [
        value
        for value in names.values()
        if inspect.isclass(value) and issubclass(value, Part) and value.__module__ == names["__name__"]
    ]
    members = {type(record) for kind in classes for record in vars(kind).values()}
    parts = [kind for kind in classes if not kind.__subclasses__() and kind not in members]
    if not parts:
        raise SingletrackError(f"{file.name} defines no part; a part is a subclass of singletrack.model.parts.Part")
    return parts


@contextmanager
def blaming(files: Sequence[PartFile]) -> Iterator[None]:
    """An error that passed through one of these files becomes a message with the last such line."""
    sources = dict(files)
    try:
        yield
    except (Exception, SystemExit) as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        cause = str(error) if isinstance(error, SingletrackError) else f"{type(error).__name__}: {error}"
        if isinstance(error, DeclarationError):
            places.append(error.source)
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
            cause = f"SyntaxError: {error.msg}"
        for name, line in reversed(places):
            if name in sources and line:
                text = "".join(sources[name].splitlines()[line - 1 : line]).strip()
                raise SingletrackError(f"{name}, line {line}: {cause}\n    {text}") from error
        if files and not isinstance(error, SingletrackError):
            raise SingletrackError(f"the bicycle cannot be derived with {', '.join(sources)}: {cause}") from error
        raise
