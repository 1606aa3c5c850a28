"""Runs both sides' commands one at a time, and measures each from outside."""

from __future__ import annotations

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from comparison.cases import Case, Command, Figures, Peer
from comparison.results import FAILED, FINISHED, LEFT_OUT, MISSING, OURS, Row, Run

# Importing all that a peer uses also brings it into the page cache, so that no timed run waits for the disk.
MODULES = {
    "dgl": ("dgl", "torch", "sklearn"),
    "pyg": ("torch_geometric", "torch", "sklearn"),
    "gensim": ("gensim", "sklearn"),
    "scipy": ("scipy",),
}
PROBE = "import sys; print(', '.join(f'{m} {__import__(m).__version__}' for m in sys.argv[1:]))"


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][:200]


def cause_of_failure(output: str) -> str:
    """PyTorch follows its exceptions with advice."""
    exceptions = re.findall(r"^[\w.]+(?:Error|Exception|Failed): .*", output, re.MULTILINE)
    return last_line(exceptions[-1] if exceptions else output)


def describe_machine(options: argparse.Namespace) -> str:
    found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    threads = f"{options.threads} thread{'s' * (options.threads > 1)}"
    host = f"{threads} of {found.group(1) if found else platform.machine()}"
    if options.device == "cpu":
        return host
    command = [options.bin / "kernel_benchmarks", "--device", "cuda", "--name-device"]
    named = subprocess.run(command, capture_output=True, text=True, check=False)
    if named.returncode != 0:
        sys.exit(last_line(named.stderr))
    return f"{last_line(named.stdout).removeprefix('device: ')}, with {host}"


def measure(command: Command, log: Path, environment: dict[str, str]) -> tuple[int, Figures]:
    """The exit status, the wall time and the peak memory."""
    words = [str(word) for word in command]
    with log.open("w") as output:
        print(*words, file=output, flush=True)
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=subprocess.STDOUT, env=environment)
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            process.kill()
            process.wait()
            raise
        figures = {"command_ms": 1e3 * (time.perf_counter() - start), "host_mb": usage.ru_maxrss / 1024}
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, figures


class Runner:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(options.threads))
        self.environment = {**os.environ, **threads, "METAFUSE_DATA": str(options.data)}
        self.versions: dict[str, str] = {}
        self.why_missing: dict[str, str] = {}

    def python_for(self, library: str) -> str:
        return str(self.options.dgl_python if library == "dgl" else self.options.pyg_python)

    def probe(self, library: str) -> None:
        command = [self.python_for(library), "-c", PROBE, *MODULES[library]]
        try:
            probed = subprocess.run(command, capture_output=True, text=True, check=True)
            self.versions[library] = last_line(probed.stdout)
        except subprocess.CalledProcessError as error:
            self.why_missing[library] = last_line(error.stderr)
        except OSError as error:
            self.why_missing[library] = str(error)

    def attempt(self, case: Case, name: str, command: Command, read: Callable[[str], Figures]) -> Run:
        log = self.options.out / f"{case.model}-{case.data_set}-{name.lower().replace(' ', '-')}.log"
        try:
            status, whole = measure(command, log, self.environment)
        except OSError as error:
            return Run(name, FAILED, detail=str(error))
        output = log.read_text(errors="replace").partition("\n")[2]
        if status != 0:
            ending = f"status {status}" if status > 0 else f"signal {-status}"
            return Run(name, FAILED, detail=f"{ending}, see {log.name}: {cause_of_failure(output)}")
        try:
            figures = read(output)
        except (OSError, ValueError, LookupError, ZeroDivisionError):
            return Run(name, FAILED, detail=f"it gave no time, see {log.name}")
        if self.options.device == "cpu":
            figures.pop("device_mb", None)
        return Run(name, FINISHED, figures | whole if case.compares_commands else figures)

    def run_peer(self, case: Case, peer: Peer) -> Run:
        if peer.library in self.options.without:
            return Run(peer.name, LEFT_OUT)
        if peer.library not in self.versions | self.why_missing:
            self.probe(peer.library)
        if peer.library in self.why_missing:
            return Run(peer.name, MISSING, detail=self.why_missing[peer.library])
        return self.attempt(
            case, peer.name, [self.python_for(peer.library), *peer.command], case.peer_figures
        )

    def run(self, case: Case) -> Row:
        def told(run: Run) -> Run:
            print(f"{case.model} on {case.data_set}, {run.name}: {run.summary}", file=sys.stderr)
            return run

        with tempfile.TemporaryDirectory(dir=self.options.out) as name:
            folder = Path(name)
            command = case.prepare_ours(self.options, folder)
            ours = told(self.attempt(case, OURS, command, lambda output: case.our_figures(output, folder)))
            peers = [told(self.run_peer(case, peer)) for peer in case.peers(self.options, folder)]
        return Row(case.model, case.data_set, case.work(self.options), ours, peers)
