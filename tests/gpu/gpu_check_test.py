#!/usr/bin/env python3
"""What tools/gpu-check does when things go wrong, which a rehearsal does not show."""

import contextlib
import io
import subprocess
import sys
import time
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path.insert(0, str(TOOLS))
sys.dont_write_bytecode = True

from hardware_check import initcheck  # noqa: E402
from hardware_check.commands import Failed, output_of  # noqa: E402


def log_of(*findings):
    lines = [line for finding in findings for line in finding]
    lines = ["COMPUTE-SANITIZER", *lines, f"ERROR SUMMARY: {len(findings)} errors"]
    return "".join(f"========= {line}\n" for line in lines)


def read_in(kernel):
    return [
        "Uninitialized __global__ memory read of size 4 bytes",
        f"    at {kernel}+0x180",
        "    by thread (0,0,0) in block (0,0,0)",
        "",
    ]


class GpuCheckTest(unittest.TestCase):
    def test_a_step_that_runs_out_of_time_keeps_its_output(self):
        shown = io.StringIO()
        with contextlib.redirect_stdout(shown), self.assertRaisesRegex(Failed, "out of time"):
            output_of(["sh", "-c", "echo $((6 * 7)); sleep 600"], {}, time.monotonic() + 3)
        self.assertIn("42\n", shown.getvalue())

    def test_only_findings_inside_cublas_pass(self):
        theirs = read_in("void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm>(T1::Params)")
        self.assertEqual(initcheck.verdict(log_of(theirs, theirs)), "2 findings inside cuBLAS")
        with self.assertRaisesRegex(Failed, "headrace::gpu::sum"):
            initcheck.verdict(log_of(theirs, read_in("headrace::gpu::sum(const float *)")))
        copy = ["Host API memory access error at host access to 0x7f00 of size 4 bytes", ""]
        with contextlib.redirect_stdout(None), self.assertRaisesRegex(Failed, "outside any kernel"):
            initcheck.verdict(log_of(theirs, copy))
        with self.assertRaisesRegex(Failed, "did not finish"):
            initcheck.verdict("========= COMPUTE-SANITIZER\n")

    def test_a_misspelt_step_is_refused(self):
        command = [sys.executable, "-B", TOOLS / "gpu-check", "run", "speed", "stageing"]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "no step 'stageing'.* test-staging")


if __name__ == "__main__":
    unittest.main()
