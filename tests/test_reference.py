"""The page of commands and functions is what their signatures and docstrings say.

To renew it: RENEW=1 uv run pytest tests/test_reference.py
"""

import inspect
import os
import typing

from support import ROOT

from singletrack import harness
from singletrack.harness.cli._main import command_line

INTRODUCTION = """\
# Reference

Generated from the code. [Simulating](simulating.md#options) explains the options that most commands and functions
share, and [variables](variables.md) lists what `--set` and `values` can name.
"""


def option_rows(arguments):
    def row(argument):
        value = "" if argument.is_flag() or argument.is_positional_only() else argument.parameter.metavar or "VALUE"
        typed = f"{', '.join(sorted(argument.names, key=len))} {value}".strip().replace("|", "\\|")
        notes = [" ".join((argument.parameter.help or "").split()), ", ".join(argument.get_choices() or ())]
        default = argument.field_info.default
        if not argument.required and default not in (None, (), False, inspect.Parameter.empty):
            notes.append(f"(default: {default})")
        return f"| `{typed}` | {' '.join(filter(None, notes))} |"

    return ["", "| | |", "|---|---|", *map(row, arguments)] if arguments else []


def commands():
    """The groups of options come first, once each."""
    app, groups, sections = command_line(), {}, []
    for name in (name for name in app if not name.startswith("-")):
        arguments, own, shared = (
            app[name].assemble_argument_collection(default_parameter=app.default_parameter, parse_docstring=True),
            [],
            {},
        )
        for argument in (each for each in arguments if each.show):
            group = argument.parameter.group[0].name if argument.keys else None
            (shared.setdefault(group, []) if group else own).append(argument)
        groups |= {title: members for title, members in shared.items() if title not in groups}
        summary = inspect.getdoc(app[name].default_command).partition("\n")[0]
        also = f" Shared options: {', '.join(f'*{title}*' for title in shared)}." if shared else ""
        sections += ["", f"### `singletrack {name}`", "", summary + also, *option_rows(own)]
    first = [line for title, members in groups.items() for line in ("", f"### Options: {title}", *option_rows(members))]
    return ["## Commands", *first, *sections]


def call(name, function):
    """Without annotations, and with the names that `**options` stands for."""
    parts, by_keyword = [], False
    for parameter in inspect.signature(function).parameters.values():
        if not by_keyword and parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD):
            parts, by_keyword = [*parts, "*"], True
        if parameter.kind is parameter.VAR_KEYWORD:
            parts += [f"{key}=…" for record in typing.get_args(parameter.annotation) for key in record.__annotations__]
        elif parameter.name != "self":
            default = repr(parameter.default)
            shown = "" if parameter.default is parameter.empty else f"={default if len(default) < 20 else '…'}"
            parts.append(("*" if parameter.kind is parameter.VAR_POSITIONAL else "") + parameter.name + shown)
    return f"`{name}({', '.join(parts)})`"


def member_rows(kind):
    def row(name, member):
        shown = call(name, member) if inspect.isfunction(member) else f"`{name}`"
        return f"| {shown} | {' '.join((inspect.getdoc(member) or '').split())} |"

    public = {name: member for name, member in vars(kind).items() if not name.startswith("_")}
    rows = [row(name, m) for name, m in public.items() if inspect.isfunction(m) or isinstance(m, property)]
    return ["", "| | |", "|---|---|", *rows] if rows else []


def functions():
    lines = ["## Python", "", "Import these from `singletrack.harness`."]
    for name in sorted(dir(harness), key=str.lower):
        thing = getattr(harness, name)
        is_error = inspect.isclass(thing) and issubclass(thing, Exception)
        lines += ["", f"### `{name}`", *(() if is_error else ("", call(name, thing)))]
        lines += [
            *(("", inspect.getdoc(thing)) if thing.__doc__ else ()),
            *(member_rows(thing) if inspect.isclass(thing) else ()),
        ]
    return lines


def test_the_reference_is_current():
    page, text = ROOT / "docs" / "reference.md", "\n".join([INTRODUCTION, *commands(), "", *functions(), ""])
    if os.environ.get("RENEW"):
        page.write_text(text)
    assert page.read_text() == text
