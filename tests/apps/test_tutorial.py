"""Runs the commands of docs/tutorial.md, on its own manifest."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from library_case import rows_in
from program_case import ProgramCase

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


@unittest.skipUnless(os.environ.get("METAFUSE_DATA"), "METAFUSE_DATA is not set")
class Tutorial(ProgramCase):
    def shell(self, command):
        environment = {**os.environ, "PATH": f"{os.environ['METAFUSE_BIN']}:{os.environ['PATH']}"}
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stderr}")
        return result.stdout

    def test_its_commands_give_what_it_shows(self):
        shutil.copy(Path(os.environ["METAFUSE_DATA"], "imdb-5000/movie_metadata.csv"), self.folder)
        self.write("graph.yaml", blocks("yaml")[0])
        answers = []
        for block in blocks("console"):
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                printed = self.shell(command)
                # Scores differ a little between processors, but what was read and the tables' shapes do not.
                for line in shown.splitlines():
                    if line.startswith("data: "):
                        self.assertIn(line, printed)
                if command.startswith("predict") and shown:
                    self.assertEqual(printed.splitlines()[0], shown.splitlines()[0])
                    self.assertEqual(len(printed.splitlines()), len(shown.splitlines()))
                    answers.append((rows_in(printed), rows_in(shown)))
        genres, explanation, recommendation, new_film = answers
        for rows, shown in (genres, recommendation, new_film):
            self.assertEqual([row["id"] for row in rows], [row["id"] for row in shown])
        self.assertEqual(
            *[{row["neighbour"] for row in rows if row["metapath"] == "movie-actor"} for rows in explanation]
        )
        self.assertTrue(all(new_film[0][0].values()))
        self.assertEqual(len(self.table("genres.csv")), 4919)
        self.assertGreater(
            json.loads((self.folder / "runs/genres/metrics.json").read_text())["mean"]["micro_f1"], 0.48
        )
        self.assertGreater(
            json.loads((self.folder / "runs/cast/metrics.json").read_text())["mean"]["auc"], 0.68
        )
