"""Zip archives whose bytes depend on nothing but their contents."""

import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

Contents = Mapping[str, bytes | Path]


def xml_bytes(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))


def write_archive(path: Path, contents: Contents) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in sorted(contents.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            # Archives are compressed already, and measured heights hardly compress.
            entry.compress_type = zipfile.ZIP_STORED if name.endswith((".fmu", ".grid")) else zipfile.ZIP_DEFLATED
            if isinstance(content, bytes):
                archive.writestr(entry, content)
            else:
                with content.open("rb") as source, archive.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
