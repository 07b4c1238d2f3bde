"""Reads the compile_commands.json that CMake writes."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Compilation:
    source: Path
    folder: Path
    arguments: list[str]

    @property
    def output(self) -> Path:
        return self.folder / self.arguments[self.arguments.index("-o") + 1]


def read_compilations(build: Path) -> list[Compilation]:
    return [
        Compilation(Path(entry["file"]).resolve(), Path(entry["directory"]), shlex.split(entry["command"]))
        for entry in json.loads((build / "compile_commands.json").read_text())
    ]
