"""Compiles small kernels with known faults, and expects the kernel checks to name each."""

import json
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import kernel_checks

REPOSITORY = Path(__file__).resolve().parents[2]
GEMM_RULES = "[wgmma_gemm]\narch = sm_90a\nhas = HGMMA\n UTMALDG"

WGMMA = r"""
  asm volatile("wgmma.fence.sync.aligned;");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(descriptor));
  asm volatile("wgmma.commit_group.sync.aligned;");
"""
WAIT = 'asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");'
TMA = r"""
  asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%0, {%1}], [%1];"
               :: "l"(descriptor), "r"(n));
"""
SPILL = """
  float v[300];
  _Pragma("unroll") for (int i = 0; i < 300; ++i) v[i] = ((volatile float*)out)[i];
  _Pragma("unroll") for (int i = 0; i < 300; ++i) ((volatile float*)out)[i] = v[299 - i];
"""


def check(body, rules="", name="wgmma_gemm", arch="90a"):
    """What the checks say of a project whose one kernel has this body."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "core").mkdir()
        (root / "tests/op").mkdir(parents=True)
        (root / "tests/op/sass.rules").write_text(rules)
        source = root / "core/kernel.cu"
        source.write_text(f"""
            #include <cstdio>
            __global__ void {name}(float* out, unsigned long descriptor, int n) {{
              float d[4] = {{}};
              {body}
              for (int i = 0; i < 4; ++i) out[i] = d[i];
            }}""")
        target = f"--generate-code=arch=compute_{arch},code=[sm_{arch}]"
        command = ["nvcc", target, "--resource-usage", "-c", str(source), "-o", "kernel.o"]
        subprocess.run([REPOSITORY / "tools/keep-ptxas-report", *command], cwd=root, check=True, capture_output=True)
        entry = {"directory": str(root), "file": str(source), "command": shlex.join(command)}
        (root / "compile_commands.json").write_text(json.dumps([entry]))
        return "\n".join(kernel_checks.problems(root, root))


class KernelChecks(unittest.TestCase):
    def test_sound_gemm_passes(self):
        self.assertEqual(check(TMA + WGMMA + WAIT, GEMM_RULES), "")

    def test_spill(self):
        self.assertIn("spills registers", check(SPILL))

    def test_ignored_setmaxnreg(self):
        self.assertIn("C7508", check('asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");'))

    def test_serialised_wgmma(self):
        self.assertIn("C7510", check(f'for (int k = 0; k < n; ++k) {{ {WGMMA} printf("%d", k); }} {WAIT}'))

    def test_accumulators_zeroed_inside_the_wgmma_pipeline(self):
        self.assertIn("C7515", check(f"for (int k = 0; k < n; ++k) {{ {WGMMA} }} {WAIT}"))

    def test_gemm_without_wgmma_or_tma(self):
        self.assertRegex(check("", GEMM_RULES), "lacks HGMMA\n.*lacks UTMALDG$")

    def test_gemm_must_exist_only_where_hopper_code_is_built(self):
        self.assertIn("no kernel matches", check("", GEMM_RULES, name="renamed"))
        self.assertEqual(check("", GEMM_RULES, name="renamed", arch="80"), "")

    def test_forbidden_and_ordered_instructions(self):
        rules = "[gemm]\nlacks = UTMALDG\n[wgmma]\norder = HGMMA\n UTMALDG\n[_gemm]\norder = UTMALDG\n HGMMA"
        self.assertRegex(check(TMA + WGMMA + WAIT, rules), "^.*must not have UTMALDG\n.*lacks UTMALDG at its place.*$")

    def test_misspelt_rule(self):
        self.assertRegex(check("", "[gemm]\nhave = HGMMA\narch = 90a"), "unknown key have\n.*the arch 90a")
