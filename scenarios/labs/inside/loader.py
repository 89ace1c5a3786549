"""The keeper's first code. It reads this package from stdin, so that a lab mounts no file of the host."""

import marshal
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

PYTHON = sys.implementation.cache_tag


class Importer:
    def __init__(self, modules: dict[str, tuple[str, bytes]], compiled_by: str) -> None:
        self.modules, self.compiled_by = modules, compiled_by

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source, compiled = self.modules[module.__name__]
        fits = self.compiled_by == PYTHON
        exec(marshal.loads(compiled) if fits else compile(source, module.__name__, "exec"), vars(module))


if __name__ == "__main__":
    sys.meta_path.append(Importer(*marshal.loads(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))))
    import_module("inside.keeper").main()
