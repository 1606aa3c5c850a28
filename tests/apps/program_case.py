"""Runs a program in a scratch folder and reads what it leaves."""

import csv
import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path


class ProgramCase(unittest.TestCase):
    program = ""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, lines):
        (self.folder / name).write_text(
            lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)
        )

    def call(self, flags, status=0, program=None, words=()):
        """`words` follow the flags, and may hold spaces."""
        command = [Path(os.environ["METAFUSE_BIN"], program or self.program), *flags.split(), *words]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, errors="replace", check=False)
        self.assertIn(result.returncode, status if isinstance(status, tuple) else [status], result.stderr)
        return result

    def train(self, flags, out="out", program=None):
        """Returns metrics.json."""
        self.call(f"{flags} --out {out} --force", program=program)
        return json.loads((self.folder / out / "metrics.json").read_text())

    def refuses(self, flags, *parts):
        message = self.call(flags, status=2).stderr
        for part in parts:
            self.assertIn(part, message)

    def table(self, name):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def results_in(self, out):
        """Every file that must repeat exactly; metrics.json and report.html hold timings."""
        root = self.folder / out
        timed = ("metrics.json", "report.html")
        files = [path for path in root.rglob("*") if path.is_file() and path.name not in timed]
        return {str(path.relative_to(root)): path.read_bytes() for path in files}

    def model_in(self, out):
        """The metadata, and each tensor's values by name."""
        data = (self.folder / out / "model.safetensors").read_bytes()
        start = 8 + struct.unpack_from("<Q", data)[0]
        header = json.loads(data[8:start])
        metadata = header.pop("__metadata__")
        values = memoryview(data)[start:]
        codes = {"F32": "f", "I64": "q", "U8": "B"}
        return metadata, {
            name: list(values[slice(*entry["data_offsets"])].cast(codes[entry["dtype"]]))
            for name, entry in header.items()
        }


def scores_only(run):
    return {name: value for name, value in run.items() if not name.endswith(("_ms", "_mb"))}
