"""The flow of bench/gpu_check, with shell scripts standing in for the GPU's programs and tools."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GPU_CHECK = Path(__file__).resolve().parents[2] / "bench/gpu_check"

DATA_SETS = ("imdb", "acm", "dblp", "amazon-video", "aifb", "fb15k-237")
TRAIN = """
    for last; do :; done
    [ "$last" = 0 ] && echo "a-b-a: 600000000 edges" && echo "a-a: 400000000 edges" && echo "epoch_ms 876" && exit
    /bin/mkdir "$last" && echo '{"mean": {"epoch_ms": 0.5}}' > "$last/metrics.json"
    echo weights > "$last/model.safetensors"
    echo losses > "$last/history.csv"
"""

STAND_INS = {
    "kernel_tests": '[ "$METAFUSE_REQUIRE_GPU" ] && echo "[  PASSED  ] 57 tests."',
    "kernel_benchmarks": """
        for last; do :; done
        case $last in
          --name-device) echo "device: cuda (stand-in)";;
          --benchmark_out=*) echo '{"benchmarks": [{"name": "aggregate/uniform/real_time", "real_time": 8,
            "edges": 2e9, "label": "50 % of the 2000 GB/s ceiling"}, {"name": "reach/uniform/real_time",
            "real_time": 9, "edges": 3e9, "label": "1 % of the 5000 GB/s ceiling"}]}' > "${last#*=}";;
        esac""",
    "train_nodeclf": TRAIN,
    "train_linkpred": TRAIN + 'echo "skip-gram: 8 tokens in 2.00 s (4 a second)"',
    "compute-sanitizer": 'shift 4; "$@" && echo "========= ERROR SUMMARY: 0 errors"',
    "ncu": """
        echo '==PROF== Connected'
        echo '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"'
        IFS=,
        for id in 1 3 2; do for metric in $7; do
          printf '"%s","sweep(int, float)","%s","","%s,000"\\n' $id $metric $id
        done; done""",
    "python": """[ "$1" = -c ] && echo PyG 2.7 ||
        echo '{"epoch_ms": 12.0, "pairs_per_second": 1000000000}'""",
}


class GpuCheck(unittest.TestCase):
    def check(self, changes=None, data_sets=DATA_SETS, seconds=470):
        """Returns the exit status and the steps that did not pass. A change of None removes a tool."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for tool, script in {**STAND_INS, **(changes or {})}.items():
                if script is not None:
                    (folder / tool).write_text(f"#!/bin/sh\n{script}\n")
                    (folder / tool).chmod(0o755)
            for data_set in data_sets:
                (folder / data_set).mkdir()
            flags = ["--bin", name, "--data", name, "--out", f"{name}/out", "--python", f"{name}/python"]
            result = subprocess.run(
                [sys.executable, GPU_CHECK, *flags, "--seconds", str(seconds)],
                env={"PATH": name, "CUDA_HOME": name},
                capture_output=True,
                text=True,
                check=False,
            )
        self.assertEqual(result.stderr, "")
        self.output = result.stdout
        steps = {line[:20].strip(): line[20:30].strip() for line in self.output.split("\n\n")[0].splitlines()}
        return result.returncode, {step: verdict for step, verdict in steps.items() if verdict != "passed"}

    def test_reports_every_figure_when_all_passes(self):
        self.assertEqual(self.check(), (0, {}))
        self.assertIn("25 passed;", self.output)
        self.assertRegex(self.output, r"ten repeats take \S+ times one")
        self.assertIn("876.0 ms an epoch; attention at 50% of its memory floor", self.output)
        self.assertIn("as cuSPARSE: 3.0 on uniform\n", self.output)
        self.assertIn("0.500 ms an epoch; skip-gram: 8 tokens in 2.00 s (4 a second)", self.output)
        self.assertIn("12.000 ms an epoch, 24.0 times metafuse's", self.output)
        self.assertRegex(self.output, r"aggregate/uniform +8.0 +2.00  50 % of the 2000 GB/s ceiling")
        self.assertRegex(self.output, r"longest launch\n( +3000){6}  sweep\(int, float\)\n\n")

    def test_stops_at_once_with_no_gpu(self):
        self.assertEqual(
            self.check({"kernel_benchmarks": "echo there is no GPU; exit 1"}), (1, {"gpu": "FAILED"})
        )
        self.assertRegex(self.output, r"^gpu .*there is no GPU\n$")

    def test_missing_tools_are_not_run(self):
        missing = ["memcheck", "racecheck", "ncu", "pyg", *(f"pyg_{name}" for name in DATA_SETS)]
        missing += ["large_graph", "spgemm"]
        self.assertEqual(
            self.check({"compute-sanitizer": None, "ncu": None, "python": "exit 1"}),
            (3, dict.fromkeys(missing, "NOT RUN")),
        )

    def test_missing_data_is_not_run(self):
        self.assertEqual(
            self.check(data_sets=set(DATA_SETS) - {"acm"}),
            (3, dict.fromkeys(["train_acm", "repeat_acm", "pyg_acm"], "NOT RUN")),
        )

    def test_weights_that_differ_between_runs_fail(self):
        drifting = TRAIN + 'echo "$last" > "$last/model.safetensors"'
        failed = dict.fromkeys(["repeat_amazon-video", "repeat_fb15k-237"], "FAILED")
        self.assertEqual(self.check({"train_linkpred": drifting}), (1, failed))

    def test_losses_that_differ_side_by_side_fail(self):
        drifting = TRAIN + 'echo "$last" > "$last/history.csv"'
        self.assertEqual(self.check({"train_nodeclf": drifting}), (1, {"side_by_side": "FAILED"}))

    def test_forbidden_counters_are_not_run(self):
        self.assertEqual(
            self.check({"ncu": "echo ==ERROR== ERR_NVGPUCTRPERM; exit 1"}), (3, {"ncu": "NOT RUN"})
        )

    def test_a_failure_outranks_a_missing_tool_and_stops_nothing(self):
        hazard = '[ "$2" = racecheck ] && exit 1\n' + STAND_INS["compute-sanitizer"]
        self.assertEqual(
            self.check({"compute-sanitizer": hazard, "ncu": None}),
            (1, {"racecheck": "FAILED", "ncu": "NOT RUN"}),
        )

    def test_a_step_that_does_nothing_fails(self):
        idle = {"kernel_tests": 'echo "[  PASSED  ] 0 tests."', "ncu": "true", "train_nodeclf": "true"}
        failed = ["tests", "train_imdb", "train_acm", "train_dblp", "train_aifb", "repeat_acm"]
        failed += ["memcheck", "racecheck", "ncu", "side_by_side", "large_graph"]
        self.assertEqual(self.check(idle), (1, dict.fromkeys(failed, "FAILED")))

    def test_a_hung_step_is_stopped(self):
        self.assertEqual(
            self.check({"kernel_benchmarks": "/bin/sleep 600"}, seconds=1), (1, {"gpu": "TIMED OUT"})
        )


if __name__ == "__main__":
    unittest.main()
