"""The trainers under mpirun give what one process gives."""

import array
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from program_case import ProgramCase

MPIEXEC = os.environ.get("MPIEXEC", "mpiexec")
# Open MPI's settings for more ranks than cores, on this machine alone.
LAUNCH = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
SMALL = "--device cpu --dim 8 --epochs 6"
DEMO = f"--data demo {SMALL}"
LINKS = f"{DEMO} --walks 1 --walk-length 10 --top-k 0"


def floats_in_npy(path):
    data = path.read_bytes()
    return array.array("f", data[data.index(b"\n", 10) + 1 :])


class RanksCase(ProgramCase):
    program = "train_nodeclf"

    def command(self, flags, program=None):
        return [str(Path(os.environ["METAFUSE_BIN"], program or self.program)), *flags.split()]

    def launch(self, launcher, flags, program=None, status=0, environment=LAUNCH):
        result = subprocess.run(
            [*launcher, *self.command(flags, program)],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def on_ranks(self, count, flags, program=None, status=0):
        return self.launch([MPIEXEC, "-n", str(count)], flags, program, status)

    def assert_close(self, values, expected, what):
        self.assertEqual(len(values), len(expected), what)
        allowance = 2e-5 * max(map(abs, expected))
        self.assertEqual([(a, b) for a, b in zip(values, expected) if not abs(a - b) <= allowance][:3], [], what)

    def losses_in(self, out):
        rows = self.table(f"{out}/history.csv")
        return [float(cell) for row in rows for name, cell in row.items() if "loss" in name and cell]

    def assert_same_run(self, out, expected):
        self.assertEqual(self.results_in(out).keys(), self.results_in(expected).keys())
        self.assert_close(self.losses_in(out), self.losses_in(expected), "losses")
        paths = list((self.folder / expected).glob("embeddings/*.npy"))
        self.assertGreater(len(paths), 0)
        for path in paths:
            self.assert_close(floats_in_npy(self.folder / out / "embeddings" / path.name), floats_in_npy(path), path)

    def assert_as_one_process(self, count, flags, program=None):
        with self.subTest(f"{count} ranks: {flags}"):
            self.train(flags, "one", program)
            said = self.on_ranks(count, f"{flags} --out several --force", program)
            self.assertEqual(said.stdout.count(f"on each of {count} ranks"), 1)
            self.assert_same_run("several", "one")


class SameResults(RanksCase):
    def test_labels(self):
        for count, flags in (
            (2, "--heads 2 --repeats 2"),
            (3, "--heads 2 --recipe best --aggregator pool"),
            (4, "--heads 2 --aggregator mean --max-neighbours 5"),
            (3, "--heads 2 --model han --search 2"),
            (2, "--heads 2 --model gat"),
            (4, "--model gcn"),
            (3, "--model rgcn --dropout 0.3 --clip 0.1"),
            (2, "--model rgcn --bases 2 --layers 3"),
        ):
            self.assert_as_one_process(count, f"{DEMO} {flags}")

    def test_links(self):
        for count, flags in (
            (2, f"{LINKS} --heads 2"),
            (3, f"{LINKS} --heads 2 --recipe best"),
            (4, f"{LINKS} --heads 2 --model gat"),
            (3, f"{DEMO} --model rgcn --blocks 2 --sample 500 --validate-every 3"),
            (4, f"{DEMO} --model distmult --sample 3"),
        ):
            self.assert_as_one_process(count, flags, "train_linkpred")

    def write_people(self, count, pairs, labelled):
        rows = [f"{k},{k * 7 % 5},{k % 3},{'ab'[k % 2] if k < labelled else ''}" for k in range(count)]
        self.write("people.csv", ["id,x,y,group", *rows])
        self.write("knows.csv", [f"{a},{b}" for a, b in pairs])
        nodes = "nodes: {person: {file: people.csv, id: id, numeric: [x, y], label: group, task: classification}}"
        edges = "edges: [{name: knows, from: person, to: person, file: knows.csv}]"
        self.write("graph.yaml", [nodes, edges, "metapaths: [person-person]"])

    def test_a_hub_and_ranks_with_no_label(self):
        self.write_people(9000, [(4, k) for k in range(9000)], labelled=12)
        for flags in ("--heads 2", "--model gcn", "--model rgcn"):
            self.assert_as_one_process(4, f"--data . {SMALL} --split 2:1:1 {flags}")

    def test_a_rank_with_no_row(self):
        self.write_people(3, [(0, 1), (1, 2)], labelled=3)
        for flags in ("--heads 2", "--model gat --heads 2", "--model rgcn"):
            self.assert_as_one_process(4, f"--data . {SMALL} --split 1:0:0 {flags}")

    def test_chosen_metapaths_fit_each_rank(self):
        self.write("items.csv", ["id,x,kind,a,b", *(f"{k},{k % 7},{k % 2},{k % 50},{k % 70}" for k in range(300))])
        nodes = "nodes: {item: {file: items.csv, id: id, numeric: [x], label: kind}}"
        edges = [f"  - {{name: {to}, from: item, to: {to}, file: items.csv, columns: [id, {to}]}}" for to in "ab"]
        self.write("graph.yaml", [nodes, "edges:", *edges])
        self.assert_as_one_process(3, "--data . --device cpu --epochs 3 --memory-limit 4M")

    def test_tiles_are_split_too(self):
        self.write("items.csv", ["id,x,kind,group", *(f"{k},{k % 7},{k % 2},{k % 3}" for k in range(700))])
        nodes = "nodes: {item: {file: items.csv, id: id, numeric: [x], label: kind}}"
        edges = "edges: [{name: in, from: item, to: group, file: items.csv, columns: [id, group]}]"
        self.write("graph.yaml", [nodes, edges, "metapaths: [item-group-item]"])
        self.assert_as_one_process(2, f"--data . {SMALL} --heads 2")


class Failures(RanksCase):
    def test_what_cannot_be_split_says_so_once(self):
        for flags, words in (
            (f"{DEMO} --model magnn --heads 2", "cannot be split"),
            ("--data missing.yaml", "missing.yaml"),
        ):
            said = self.on_ranks(2, f"{flags} --out out", status=2).stderr
            self.assertEqual(sum(words in line for line in said.splitlines()), 1, said)
            self.assertFalse((self.folder / "out/metrics.json").exists())

    def test_ranks_with_different_settings_are_refused(self):
        other = [MPIEXEC, "-n", "1", *self.command(f"{DEMO} --seed 1"), ":", "-n", "1"]
        self.assertIn("different settings", self.launch(other, DEMO, status=2).stderr)

    def test_ranks_with_different_data_are_refused(self):
        for name, last in (("near", 1), ("far", 2)):
            (self.folder / name).mkdir()
            self.write(f"{name}/pairs.txt", ["0 0", "1 1", "2 2", f"0 {last}"])
            self.write(f"{name}/graph.yaml", "edges: [{name: r, from: a, to: b, file: pairs.txt}]")
        flags = f"--data . {SMALL} --model gcn"
        near = [MPIEXEC, "-n", "1", "-wdir", str(self.folder / "near"), *self.command(flags, "train_linkpred")]
        both = [*near, ":", "-n", "1", "-wdir", str(self.folder / "far")]
        self.assertIn("different data", self.launch(both, flags, "train_linkpred", status=2).stderr)

    def test_a_killed_rank_fails_the_job_and_other_counts_resume_it(self):
        flags = "--data demo --device cpu --dim 8 --heads 2 --lr 0.0005 --epochs 150 --patience 0 --repeats 2"
        record = ["sh", "-c", 'echo $$ > "pid$OMPI_COMM_WORLD_RANK$PMI_RANK"; exec "$@"', "sh"]
        command = [MPIEXEC, "-n", "3", *record, *self.command(f"{flags} --checkpoint-every 0 --out out")]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=self.folder, env=LAUNCH, **quiet) as job:
            index = self.folder / "out/checkpoint.json"
            while not (index.exists() and json.loads(index.read_text())["runs"]):
                self.assertIsNone(job.poll())
                time.sleep(0.002)
            os.kill(int((self.folder / "pid1").read_text()), signal.SIGKILL)
            self.assertNotEqual(job.wait(60), 0)
        shutil.copytree(self.folder / "out", self.folder / "alone")
        self.assertIn("goes on from epoch", self.on_ranks(2, "--resume out").stderr)
        self.assertIn("goes on from epoch", self.call("--resume alone").stderr)
        self.train(flags, "whole")
        self.assert_same_run("out", "whole")
        self.assert_same_run("alone", "whole")


class TwoNetworks(RanksCase):
    def new_network(self):
        """Returns the words that run a command in it, and its process."""
        holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "sh", "-c", "echo; exec sleep 600"], stdout=subprocess.PIPE
        )
        for cleanup in (holder.stdout.close, holder.wait, holder.kill):
            self.addCleanup(cleanup)
        if not holder.stdout.readline():
            self.skipTest("this user may not make network namespaces")
        return ["nsenter", "--target", str(holder.pid), "--net", "--uts"], str(holder.pid)

    def test_ranks_that_share_only_a_cable(self):
        version = subprocess.run([MPIEXEC, "--version"], capture_output=True, text=True, check=False).stdout
        if "OpenRTE" not in version or not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
            self.skipTest("it needs Open MPI 4, unshare, nsenter and ip")
        (near, _), (far, far_process) = self.new_network(), self.new_network()
        cable = [*near, *f"ip link add cable type veth peer name cable netns {far_process}".split()]
        if subprocess.run(cable, check=False).returncode != 0:
            self.skipTest("this machine cannot make a virtual cable")
        for number, side in enumerate((near, far), 1):
            steps = f"hostname side{number}; ip link set lo up; ip address add 10.9.0.{number}/24 dev cable"
            subprocess.run([*side, "sh", "-ec", f"{steps}; ip link set cable up"], check=True)
        self.write("agent", ["#!/bin/sh", "shift", f'exec {" ".join(far)} sh -c "$*"'])
        (self.folder / "agent").chmod(0o755)
        hosts = ["--host", "10.9.0.1,10.9.0.2", "--mca", "plm_rsh_agent", str(self.folder / "agent")]
        flags = f"{DEMO} --heads 2 --model gat"
        over_tcp = {**LAUNCH, "OMPI_MCA_btl": "self,tcp"}
        said = self.launch([*near, MPIEXEC, *hosts, "-n", "2"], f"{flags} --out two", environment=over_tcp)
        self.assertIn("on each of 2 ranks", said.stdout)
        self.train(flags, "one")
        self.assert_same_run("two", "one")
