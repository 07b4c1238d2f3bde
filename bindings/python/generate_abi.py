"""Prints gpuprim/abi.py, from what ctypesgen finds in gpuprim.h.

ctypesgen's own Python output is untyped and brings a library loader with it, so this renders its JSON instead.

usage: generate_abi.py HEADER
"""

import json
import subprocess
import sys
from typing import Any

Node = dict[str, Any]

PREAMBLE = '''"""The declarations of gpuprim.h. Generated: run `bindings/python/lint --fix` instead of editing."""

# ruff: noqa: N801
# fmt: off
import ctypes as c
from typing import Any
'''


def scalar_type(name: str) -> str:
    if name.startswith("gpuprim_"):
        return name
    special = {"void": "None", "c_char_p": "c.c_char_p", "String": "c.c_char_p", "size_t": "c.c_size_t"}
    return special.get(name, "c.c_" + name.removesuffix("_t"))


def ctypes_type(node: Node) -> str:
    if node["Klass"] == "CtypesPointer":
        target = ctypes_type(node["destination"])
        return "c.c_void_p" if target == "None" else f"c.POINTER({target})"
    if node["Klass"] == "CtypesArray":
        return f"{ctypes_type(node['base'])} * {node['count']['value']}"
    return scalar_type(node["name"])


def structure(node: Node) -> str:
    fields = "".join(
        f'        ("{field["name"]}", {ctypes_type(field["ctype"])}),\n' for field in node.get("fields", ())
    )
    return f"\nclass {node['name']}(c.Structure):\n" + (f"    _fields_ = (\n{fields}    )" if fields else "    pass")


def prototype(node: Node) -> str:
    parameters = ", ".join(map(ctypes_type, node["args"]))
    return f'    "{node["name"]}": ({ctypes_type(node["return"])}, [{parameters}]),'


def render(nodes: list[Node]) -> str:
    def ours(kind: str) -> list[Node]:
        return [node for node in nodes if node["type"] == kind and node["name"].lower().startswith("gpuprim_")]

    constants = [node for node in ours("macro") if node["name"] != "GPUPRIM_H"]
    aliases = [node for node in ours("typedef") if node["ctype"]["Klass"] != "CtypesStruct"]
    return "\n".join(
        [
            PREAMBLE,
            *(f"{node['name']} = {node['value'].strip('()')}" for node in constants),
            "",
            *(f"{node['name']} = {ctypes_type(node['ctype'])}" for node in aliases),
            *map(structure, ours("struct")),
            "\n# The result and the parameters of each function.",
            "PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {",
            *map(prototype, ours("function")),
            "}",
        ]
    )


if __name__ == "__main__":
    command = ["ctypesgen", "--output-language=json", sys.argv[1]]
    print(render(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)))
