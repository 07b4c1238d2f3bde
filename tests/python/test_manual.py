"""The programs in docs/python.md run."""

import re

import gpuprim
import pytest

MANUAL = (gpuprim.include_dir().parent / "share/python/python.md").read_text()


@pytest.mark.parametrize("program", re.findall("```python\n(.*?)```", MANUAL, re.DOTALL), ids=["pytorch", "graph"])
def test_program(request, program):
    request.getfixturevalue("torch" if "torch" in program else "gpu")
    exec(program, {})  # noqa: S102
