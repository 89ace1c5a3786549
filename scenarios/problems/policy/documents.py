"""Reads Kubernetes objects from YAML or JSON text."""

import json
from collections.abc import Iterator
from typing import Any

import yaml

from netgauntlet.core import Json
from scenarios.files import YamlLoader

LARGEST = 4 << 20  # characters of one document, once its aliases are expanded


class Rejected(Exception):
    """The message is what kubectl would print."""


def values(text: str, source: str) -> list[Any]:
    """Each document, as JSON values."""
    try:
        try:
            return [json.loads(text)]  # JSON may be indented with tabs, and YAML may not
        except ValueError:
            return [plain(value) for value in yaml.load_all(text, YamlLoader) if value is not None]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Rejected(f"error: error parsing {source}: yaml: {line}{error.problem}") from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise Rejected(f"error: error parsing {source}: {error}") from None


def objects(text: str, source: str) -> list[Json]:
    """With lists such as `kubectl get -o yaml` prints taken apart."""
    return list(_flattened(values(text, source), source))


def plain(value: Any) -> Any:
    """A copy that shares nothing, and is of bounded size."""
    parts, size = [], 0
    for part in json.JSONEncoder(default=str).iterencode(value):
        if (size := size + len(part)) > LARGEST:
            raise ValueError("the document is too large")
        parts.append(part)
    return json.loads("".join(parts))


def _flattened(found: list[Any], source: str) -> Iterator[Json]:
    for one in found:
        fields = one if isinstance(one, dict) else {}
        if missing := [f"{key} not set" for key in ("apiVersion", "kind") if not _is_text(fields.get(key))]:
            raise Rejected(
                f'error: error validating "{source}": error validating data: [{", ".join(missing)}]'
            )
        if one["kind"].endswith("List") and isinstance(items := one.get("items") or [], list):
            # The API server leaves these two out of the items of a typed list.
            kind = {"apiVersion": one["apiVersion"], "kind": one["kind"].removesuffix("List")}
            yield from _flattened([kind | item if isinstance(item, dict) else item for item in items], source)
        else:
            yield one


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)
