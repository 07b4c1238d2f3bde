"""Runs clang-tidy on C, C++ and CUDA files, translating the build's command lines since it cannot read nvcc's.

usage: tidy.py CLANG_TIDY BUILD FILE...     From the repository's root.
"""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from compile_commands import Compilation, read_compilations

C = ["-xc", "-std=c99"]
CXX = ["-xc++", "-std=c++20"]
CUDA = ["-xcuda", "-std=c++20", "--cuda-host-only", "--cuda-gpu-arch=sm_90a", "-Wno-unknown-cuda-version"]
LANGUAGES = {".c": C, ".h": C, ".cpp": CXX, ".hpp": CXX, ".cu": CUDA, ".cuh": CUDA}
HEADERS = {".h", ".hpp", ".cuh"}


@dataclass
class Job:
    file: Path
    command: list[str]
    inputs: set[Path]  # The file, and the project's headers that it reaches.

    def fingerprint(self) -> str:
        texts = [path.read_text() for path in [Path(__file__), Path(".clang-tidy"), *sorted(self.inputs)]]
        return hashlib.sha256("\0".join(self.command + texts).encode()).hexdigest()


def toolchain_flags(compilations: list[Compilation]) -> list[str]:
    """Points conda-forge's clang at the headers that the build uses rather than at its own."""
    compilers = {compilation.source.suffix: compilation.arguments[0] for compilation in compilations}
    gcc = Path(subprocess.check_output([compilers[".cpp"], "-print-libgcc-file-name"], text=True)).parent
    toolkit = Path(compilers[".cu"]).resolve().parents[1]
    return ["--sysroot=/", f"--target={gcc.parent.name}", f"--gcc-install-dir={gcc}", f"--cuda-path={toolkit}"]


def preprocessor_flags(file: Path, compilations: list[Compilation]) -> list[str]:
    """Those of the file's own compilation, or of the nearest if it has none, as a header does not."""
    nearest = max(compilations, key=lambda compilation: len(os.path.commonpath([compilation.source, file])))
    flags = []
    arguments = iter(nearest.arguments)
    for argument in arguments:
        if argument.startswith("-D"):
            flags.append(argument)
        elif argument.startswith(("-I", "-isystem")):
            folder = argument.removeprefix("-I").removeprefix("-isystem").removeprefix("=") or next(arguments)
            # CCCL and the toolkit reach nvcc by -I. As system headers they are neither reported nor searched.
            foreign = argument.startswith("-isystem") or any(Path(folder, h).exists() for h in ("cuda.h", "nv/target"))
            flags.append(("-isystem" if foreign else "-I") + folder)
    return flags


def reached_from(file: Path, flags: list[str]) -> set[Path]:
    folders = [Path(flag.removeprefix("-I")) for flag in flags if flag.startswith("-I")]
    reached, unread = {file}, [file]
    while unread:
        including = unread.pop()
        for name in re.findall(r'^ *#include ["<](.+?)[">]', including.read_text(), re.MULTILINE):
            candidates = ((folder / name).resolve() for folder in [including.parent, *folders])
            found = {path for path in candidates if path.is_file()} - reached
            reached |= found
            unread += found
    return reached


def plan_jobs(clang_tidy: str, compilations: list[Compilation], files: list[Path]) -> list[Job]:
    """A header gets a job only if no other job covers it."""
    common = [*toolchain_flags(compilations), "-Wno-pragma-once-outside-header", "-ferror-limit=0"]
    jobs: list[Job] = []
    for file in sorted(files, key=lambda path: path.suffix in HEADERS):
        if not any(file in job.inputs for job in jobs):
            flags = preprocessor_flags(file, compilations)
            command = [clang_tidy, "--quiet", str(file), "--", *LANGUAGES[file.suffix], *common, *flags]
            jobs.append(Job(file, command, reached_from(file, flags)))
    return jobs


def findings(job: Job) -> list[str]:
    result = subprocess.run(job.command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return []
    reports = [text for text in re.split(r"^(?=\S*:? ?error: )", result.stdout, flags=re.MULTILINE) if text]
    if result.returncode != 1 or not reports:
        return [f"clang-tidy failed on {job.file}\n{result.stdout}{result.stderr}"]
    # Clang 22 refuses the host-only deduction guides of CCCL 3.2, which nvcc accepts, and carries on.
    return [text for text in reports if "in CUDA/HIP, deduction guides" not in text]


def main(clang_tidy: str, build: str, *files: str) -> int:
    jobs = plan_jobs(clang_tidy, read_compilations(Path(build)), [Path(file).resolve() for file in files])
    passed = Path(build, "tidy-passed")
    passed.mkdir(exist_ok=True)

    def check(job: Job) -> list[str]:
        stamp = passed / job.fingerprint()
        found = [] if stamp.exists() else findings(job)
        if not found:
            stamp.touch()
        return found

    with ThreadPoolExecutor(int(os.environ.get("JOBS", "1"))) as pool:
        # A finding in a header comes from every file that includes it.
        distinct = {text.partition("\n")[0]: text for found in pool.map(check, jobs) for text in found}
    print(*distinct.values(), f"clang-tidy: {len(distinct)} findings in {len(files)} files", sep="")
    return int(bool(distinct))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
