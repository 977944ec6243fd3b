"""The source files that a Python file needs, found without running it."""

import ast
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from singletrack.model.errors import SingletrackError


def imported(source: bytes, place: Callable[[str], Path | None], everywhere: bool) -> dict[str, Path]:
    """All that `source` imports, directly or not, by their paths relative to the top of their packages.

    `place` gives where a module of that dotted name would lie, less its suffix; or None to pass it over. Imports
    inside functions count only with `everywhere`.
    """
    found: dict[str, Path] = {}
    waiting = list(_names(source, "", everywhere))
    while waiting:
        name = waiting.pop()
        parent, relative = name.rpartition(".")[0], name.replace(".", "/")
        waiting += [parent] if parent else []
        if (stem := place(name)) is None:
            continue
        for suffix, package in (("/__init__.py", name), (".py", parent)):
            if (file := Path(f"{stem}{suffix}")).is_file() and relative + suffix not in found:
                found[relative + suffix] = file
                waiting += _names(file.read_bytes(), package, everywhere)
    return found


def with_neighbours(path: Path, data: object = ()) -> dict[str, Path]:
    """A user's file, the modules beside it that it imports, and the `data` files that it names, by relative path."""
    files = imported(path.read_bytes(), lambda name: path.parent.joinpath(*name.split(".")), everywhere=True)
    for name in data if isinstance(data, list | tuple) else [data]:
        relative = Path(str(name))
        if relative.is_absolute() or ".." in relative.parts or not (path.parent / relative).is_file():
            raise SingletrackError(f"{path}: `files` names {name}, which is no file in its folder")
        files[relative.as_posix()] = path.parent / relative
    return {path.name: path} | files


def libraries(files: Mapping[str, bytes]) -> list[str]:
    """What these files import that is neither among them nor a part of Python."""
    sources = (source for name, source in files.items() if name.endswith(".py"))
    tops = {name.partition(".")[0] for source in sources for name in _names(source, "singletrack", everywhere=True)}
    own = {PurePosixPath(part).stem for name in files for part in name.split("/")}
    return sorted(tops - own - sys.stdlib_module_names)


def _names(source: bytes, package: str, everywhere: bool) -> Iterator[str]:
    """`from a import b` gives `a.b`, which may be a module."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # running it will say where
        return
    for node in ast.walk(tree) if everywhere else tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.split(".")[: len(package.split(".")) + 1 - node.level] if node.level else []
            yield from (".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names)
