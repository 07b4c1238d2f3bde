"""Finds slow or wrong machine code without a GPU, in ptxas's reports and by the rules in tests/*/sass.rules.

usage: kernel_checks.py BUILD     From the repository's root. docs/building.md describes the rules.
"""

import configparser
import functools
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from compile_commands import read_compilations


@dataclass
class Kernel:
    name: str
    arch: str
    sass: str


def report_problems(report: str) -> Iterator[str]:
    for name, stores, loads in re.findall(r"properties for (\S+)\n.* (\d+) bytes spill stores, (\d+) bytes", report):
        if int(stores) or int(loads):
            yield f"{name} spills registers: {stores} bytes of stores, {loads} of loads"
    # ptxas gives these as mere information. C7508 is an ignored setmaxnreg; C7510 and C7515 are serialised wgmma.
    yield from re.findall(r"^.*(?:C7508|C7510|C7515|Potential Performance Loss).*$", report, re.MULTILINE)


@functools.cache
def disassemble(object_file: Path) -> list[Kernel]:
    listing = subprocess.run(["cuobjdump", "-sass", object_file], stdout=subprocess.PIPE, text=True, check=True).stdout
    kernels: list[Kernel] = []
    for cubin in listing.split("code for ")[1:]:
        for function in cubin.split("Function : ")[1:]:
            instructions = re.findall(r"/\*[0-9a-f]+\*/ +([^;\n]+);", function)
            kernels.append(Kernel(function.split(maxsplit=1)[0], cubin.split(maxsplit=1)[0], "\n".join(instructions)))
    return kernels


def sass_problems(sass: str, rule: Mapping[str, str]) -> Iterator[str]:
    def patterns(key: str) -> list[re.Pattern[str]]:
        return [re.compile(line, re.MULTILINE) for line in rule.get(key, "").splitlines() if line]

    yield from (f"lacks {pattern.pattern}" for pattern in patterns("has") if not pattern.search(sass))
    yield from (f"must not have {pattern.pattern}" for pattern in patterns("lacks") if pattern.search(sass))
    position = 0
    for pattern in patterns("order"):
        if not (match := pattern.search(sass, position)):
            yield f"lacks {pattern.pattern} at its place in the order"
            break
        position = match.end()


def rule_problems(rules_file: Path, kernels: list[Kernel], built: set[str]) -> Iterator[str]:
    rules = configparser.ConfigParser(interpolation=None)
    rules.read_string(rules_file.read_text(), str(rules_file))
    for name in rules.sections():
        rule = rules[name]
        yield from (f"[{name}] has the unknown key {key}" for key in rule.keys() - {"arch", "has", "lacks", "order"})
        if "arch" in rule and not re.fullmatch(r"sm_\d+[af]?", rule["arch"]):
            yield f"[{name}] has the arch {rule['arch']}, which is not a name such as sm_90a"
        archs = built & {rule["arch"]} if "arch" in rule else built
        matches = [kernel for kernel in kernels if kernel.arch in archs and re.search(name, kernel.name)]
        if archs and not matches:
            yield f"no kernel matches [{name}]"
        for kernel in matches:
            yield from (f"{kernel.name} ({kernel.arch}) {problem}" for problem in sass_problems(kernel.sass, rule))


def problems(root: Path, build: Path) -> Iterator[str]:
    cuda = [compilation for compilation in read_compilations(build) if compilation.source.suffix == ".cu"]
    core = [compilation for compilation in cuda if compilation.source.is_relative_to(root / "core")]
    built = {arch for compilation in cuda for arch in re.findall(r"\bsm_\d+[af]?\b", " ".join(compilation.arguments))}

    for compilation in core:
        report = Path(f"{compilation.output}.ptxas").read_text()
        yield from (f"{compilation.source.relative_to(root)}: {problem}" for problem in report_problems(report))
    for rules_file in sorted(root.glob("tests/*/sass.rules")):
        own = [compilation for compilation in cuda if compilation.source.is_relative_to(rules_file.parent)]
        kernels = [kernel for compilation in core + own for kernel in disassemble(compilation.output)]
        yield from (f"{rules_file.relative_to(root)}: {p}" for p in rule_problems(rules_file, kernels, built))


if __name__ == "__main__":
    found = list(problems(Path.cwd(), Path(sys.argv[1])))
    print(*found, f"Kernel checks: {len(found)} problems", sep="\n")
    sys.exit(bool(found))
