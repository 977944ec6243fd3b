"""The C that an FMU ships. Hosts compile one file of it, which includes the others.

Several units may be linked into one program, or even compiled as one file. So that file gives every name at file
scope the unit's prefix, and leaves no macro behind.
"""

import re
from collections.abc import Mapping

_SYSTEM_HEADERS = ("math", "stdarg", "stdbool", "stddef", "stdint", "stdio", "stdlib", "string")
_COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_ATTRIBUTE = re.compile(r"__attribute__\(\(.*?\)\)\)*")
_MACRO = re.compile(r"^#\s*define (\w+)", re.MULTILINE)
_ENUMERATION = re.compile(r"\benum \{(.*?)\}", re.DOTALL)
_DECLARATIONS = (
    re.compile(r"^(?:static|const|INTERNAL|typedef)\b[^(\[={;\n]*?(\w+) ?[(\[=;]", re.MULTILINE),
    re.compile(r"^(?:typedef .*)?\} (\w+);", re.MULTILINE),
)


def names_at_file_scope(source: str) -> set[str]:
    """Of C that is laid out as ours is, with each declaration at the start of a line."""
    code = _ATTRIBUTE.sub("", _COMMENT_OR_STRING.sub("", source))
    names = {name for pattern in _DECLARATIONS for name in pattern.findall(code)}
    for constants in _ENUMERATION.findall(code):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", constants))
    return {name for name in names if not re.match(r"fmi\d", name)}


def main_source(identifier: str, fmi: int, files: Mapping[str, str]) -> str:
    """`files` are the other sources and headers, by name."""
    prefix = f"FMI{fmi}_FUNCTION_PREFIX"
    macros = {name for text in files.values() for name in _MACRO.findall(text)}
    names = sorted({name for text in files.values() for name in names_at_file_scope(text)} - macros)
    lines = [
        f"/* All of the unit {identifier}. Compile this file alone. */",
        f"#ifndef {prefix}\n#define {prefix} {identifier}_\n#endif",
        f'#include "fmi{fmi}Functions.h"\n',
        *(f"#include <{header}.h>" for header in _SYSTEM_HEADERS),
        "#if defined __x86_64__ || defined _M_X64\n#include <xmmintrin.h>\n#endif\n",
        *(f"#define {name} {identifier}_{name}" for name in names),
        "",
        *(f'#include "{name}"' for name in files if name.endswith(".c")),
        "",
        *(f"#undef {name}" for name in (*names, *sorted(macros), prefix)),
    ]
    return "\n".join(lines) + "\n"
