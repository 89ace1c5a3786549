"""A user's files, as editors and spreadsheets save them."""

import codecs
from pathlib import Path
from typing import Any

import yaml

from netgauntlet.core import BadInput


def read(path: Path | str, most_mib: int) -> bytes:
    """A file past the limit is refused without being read to its end."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read((most_mib << 20) + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > most_mib << 20:
        raise BadInput(f"{path} is larger than the limit of {most_mib} MiB.")
    return data


def unix(data: bytes) -> str | bytes:
    """Text without a byte order mark and with Unix line ends. What is not text stays bytes."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            data = data.decode("utf-16").encode()
        except UnicodeError:
            return data
    if b"\0" in data:
        return data
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        return data


def text(data: bytes) -> str:
    """For what has to be text. A file that is not Unicode is taken to be from Windows."""
    if isinstance(decoded := unix(data), str):
        return decoded
    return str(unix(data.decode("cp1252", "replace").replace("\0", "").encode()))


class YamlLoader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """PyYAML keeps the last of two equal keys, which would drop a rule or a device in silence."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise yaml.YAMLError(f'line {line}: key "{key.value}" already set in map')
                seen.add(key.value)
        return super().construct_mapping(node, deep)
