"""A generated film library, as tables, for the tests of predict."""

import csv
import io
import random

from program_case import ProgramCase

GENRES = ("drama", "=comedy", "sci, fi")
FILMS = """\
nodes:
  film: {file: films.csv, id: title, numeric: [year], categorical: [country], text: [plot], label: %s}
edges:
  - {name: stars, from: film, to: actor, file: cast.csv, columns: [title, actor]}
  - {name: rated, from: user, to: film, file: ratings.csv, columns: [user, title], type_column: stars}
  - {name: follows, from: user, to: user, file: follows.csv, columns: [user, friend]}
metapaths: [film-actor-film, film-actor]
"""


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text)))


def floats_in(cell):
    return [float(number) for number in cell.split("|") if number]


class LibraryCase(ProgramCase):
    program = "predict"

    def setUp(self):
        super().setUp()
        draw = random.Random(0)
        words = ("tears", "jokes", "ships")
        self.tables = {
            "films.csv": [("title", "year", "country", "plot", "genre", "tags", "takings")],
            "cast.csv": [("title", "actor")],
            "ratings.csv": [("user", "title", "stars")],
            "follows.csv": [("user", "friend")],
        }
        for film in range(60):
            kind = film % 3
            plot = f"{words[kind]} and {draw.choice(words)}"
            tags = f"{words[kind]}|{'long' if film % 2 else 'short'}"
            details = (
                1990 + draw.randrange(30),
                draw.choice("ABC"),
                plot,
                GENRES[kind],
                tags,
                100 + 50 * kind,
            )
            self.tables["films.csv"].append((f"Film {film}", *details))
            for actor in draw.sample(range(kind, 24, 3), 2):
                self.tables["cast.csv"].append((f"Film {film}", f"Actor {actor}"))
        for user in range(30):
            for film in draw.sample(range(60), 8):
                self.tables["ratings.csv"].append(
                    (f"u{user}", f"Film {film}", 5 if film % 3 == user % 3 else 1)
                )
            self.tables["follows.csv"] += [(f"u{user}", f"u{(user + step) % 30}") for step in (3, 9, 12)]
        self.write("graph.yaml", FILMS % "genre")
        self.save_tables()

    def save_tables(self, shuffled=False):
        for name, (header, *rows) in self.tables.items():
            if shuffled:
                random.Random(1).shuffle(rows)
            self.write_csv(name, [header, *rows])

    def write_csv(self, name, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    def shuffle_input(self):
        """The rows of every table, and the order of the manifest's relations."""
        self.save_tables(shuffled=True)
        lines = (self.folder / "graph.yaml").read_text().splitlines()
        lines[3:6] = reversed(lines[3:6])
        self.write("graph.yaml", lines)

    def fit(self, program, flags, data="."):
        self.train(f"--data {data} --device cpu --epochs 8 --dim 16 {flags}", program=f"train_{program}")

    def predict(self, flags="", *words):
        return rows_in(self.call(f"--model out --device cpu {flags}", words=words).stdout)

    def assert_same_rows(self, rows, expected, exact, close):
        """The `close` columns hold numbers, which may differ by rounding."""
        self.assertGreater(len(expected), 0)
        self.assertEqual(
            [[row[c] for c in exact] for row in rows], [[row[c] for c in exact] for row in expected]
        )
        for row, other in zip(rows, expected):
            for column in close:
                self.assertEqual(len(floats_in(row[column])), len(floats_in(other[column])))
                for a, b in zip(floats_in(row[column]), floats_in(other[column])):
                    self.assertAlmostEqual(a, b, delta=1e-5 * max(1, abs(b)), msg=row)
