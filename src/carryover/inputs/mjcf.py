"""The files that make up a MuJoCo model, and what in them can change it.

Python's XML parsers refuse files that MuJoCo accepts, and `mju_getXMLDependencies` misses assets
under `strippath` or beside an included file. So this reads attributes from the text, and counts
every existing file that one of them could name.
"""

import html
import os
import re
from itertools import product
from pathlib import Path

from carryover.hashing import digest

_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_ELEMENT = re.compile(rb"<(\w+)((?:[^>\"']|\"[^\"]*\"|'[^']*')*)>")
_ATTRIBUTE = re.compile(rb"(\w+)\s*=\s*(\"[^\"]*\"|'[^']*')")


def xml_digest(path: Path) -> str:
    """Returns a hash of an XML file that ignores comments, line endings and indentation."""
    text = b" ".join(_COMMENT.sub(b"", path.read_bytes().removeprefix(b"\xef\xbb\xbf")).split())
    return digest(re.sub(rb" ?([<>]) ?", rb"\1", text))


def model_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The XML files of the model at `path`, itself first, and its meshes and other assets."""
    documents, folders, assets = [path], [""], []
    for document in documents:
        for element, attribute, value in _attributes(document):
            if attribute in ("assetdir", "meshdir", "texturedir"):
                folders.append(value)
            elif attribute.startswith("file") and element in ("include", "model"):
                found = _existing([each.parent / value for each in documents])
                documents += [file for file in found if file not in documents]
            elif attribute == "filename":
                assets += [os.path.relpath(at, path.parent) for at in urdf_mesh_places(path, value)]
            elif attribute.startswith("file"):
                assets += [value, value.rpartition("/")[2]]
    homes = dict.fromkeys(document.parent for document in documents)
    return documents, _existing([Path(*parts) for parts in product(homes, folders, assets)])


def urdf_mesh_places(path: Path, name: str) -> list[Path]:
    """Where the file may be that the URDF at `path` calls `name`, the likeliest first.

    `package://arm/meshes/a.stl` lies beside the URDF, or beside a folder above it.
    """
    words = Path(name.rpartition("://")[2]).parts
    homes = list(path.absolute().parents)[:3]
    return [home.joinpath(*words[i:]) for i in range(len(words)) for home in homes]


def _attributes(path: Path) -> list[tuple[str, str, str]]:
    return [
        (
            element.decode(),
            name.decode(),
            html.unescape(os.fsdecode(value[1:-1])).replace("\\", "/"),
        )
        for element, body in _ELEMENT.findall(_COMMENT.sub(b"", path.read_bytes()))
        for name, value in _ATTRIBUTE.findall(body)
    ]


def _existing(paths: list[Path]) -> list[Path]:
    tidy = dict.fromkeys(Path(os.path.normpath(path)) for path in paths)
    return [path for path in tidy if path.is_file()]
