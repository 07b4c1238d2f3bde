"""The generated declarations against the list that guards the ABI."""

import ctypes
import re
from pathlib import Path

import gpuprim
from gpuprim import abi

LINES = (gpuprim.include_dir().parent / "share/abi.txt").read_text().splitlines()


def listed(kind, columns=-1):
    return [line.split(" ", columns)[1:] for line in LINES if line.startswith(kind + " ")]


def ctype(name):
    name = name.removeprefix("const ")
    special = {"void": None, "void*": ctypes.c_void_p, "char*": ctypes.c_char_p, "size_t": ctypes.c_size_t}
    if name in special:
        return special[name]
    if name.endswith("*"):
        return ctypes.POINTER(ctype(name[:-1]))
    return getattr(abi, name) if name.startswith("gpuprim_") else getattr(ctypes, "c_" + name.removesuffix("_t"))


def structs():
    declared = {name: getattr(value, "_fields_", None) for name, value in vars(abi).items()}
    return {name: getattr(abi, name) for name, fields in declared.items() if fields}


def test_constants():
    ours = {name: value for name, value in vars(abi).items() if re.match("GPUPRIM_(?!VERSION)", name)}
    assert ours == {name: int(value) for name, value in listed("constant")}


def test_typedefs():
    assert {getattr(abi, name) is ctype(target) for name, target in listed("typedef")} == {True}


def test_struct_sizes():
    sizes = {name: ctypes.sizeof(struct) for name, struct in structs().items()}
    assert sizes == {name: int(size) for name, size in listed("struct")}


def test_fields():
    ours = {
        (name, field): (getattr(struct, field).offset, getattr(struct, field).size, kind)
        for name, struct in structs().items()
        for field, declared in struct._fields_
        for kind in [declared._type_ if issubclass(declared, ctypes.Array) else declared]
        if not field.startswith("reserved")
    }
    assert ours == {(s, field): (int(at), int(size), ctype(kind)) for s, field, at, size, kind in listed("field")}


def test_prototypes():
    theirs = {}
    for name, signature in listed("function", 2):
        result, parameters = signature.removesuffix(")").split("(")
        theirs[name] = (ctype(result), [ctype(kind) for kind in parameters.split(", ") if kind != "void"])
    assert theirs == abi.PROTOTYPES


def test_the_library_has_every_function_and_the_package_uses_it():
    source = "".join(path.read_text() for path in Path(gpuprim.__file__).parent.glob("_*.py"))
    assert set(re.findall(r"library\.(gpuprim_\w+)", source)) == set(abi.PROTOTYPES)
    assert [name for name in abi.PROTOTYPES if not hasattr(gpuprim.library, name)] == []


def test_versions_agree():
    assert gpuprim.__version__ == "{}.{}.{}".format(*gpuprim.library_version())
