"""Reads YAML 1.2 as an editor does, with a library that is not the one in levada."""

import functools
import importlib
import json
import sys
from typing import Any

from harness import installs


@functools.cache
def _reader() -> Any:
    prefix = installs.conda("ruamel-yaml", "ruamel.yaml=0.18").prefix
    sys.path.append(str(next(prefix.glob("lib/python3*/site-packages"))))
    return importlib.import_module("ruamel.yaml").YAML(typ="safe", pure=True)


def yaml_documents(text: str) -> list[Any]:
    """Each document of `text` as JSON would hold it, so keys and dates are text."""
    return [json.loads(json.dumps(document, default=str)) for document in _reader().load_all(text)]
