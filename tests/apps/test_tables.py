"""From tables with string ids to results under those ids."""

import gzip
import random

from program_case import ProgramCase

MANIFEST = """
nodes:
  book: {file: books.csv, id: [title, year], numeric: pages, text: blurb, label: %s}
edges:
  - name: rated
    from: reader
    to: book
    file: ratings.csv.gz
    columns: [reader, [title, year]]
    type_column: stars
link: rated
"""


class Tables(ProgramCase):
    def write_tables(self, label, order=0, separator=","):
        draw = random.Random(1)
        books, ratings = [], []
        for book in range(120):
            shelf = book % 3
            name = [f"Book {book // 2}", 2000 + book % 2]
            tags = f"tag{shelf}|tag{(shelf + 1) % 3}"
            books.append([*name, draw.randrange(900), f"word{shelf} noise{book % 7}", tags, shelf + 0.5])
            readers = draw.sample(range(shelf, 60, 3), 5)
            ratings += [[f"{reader:03}", *name, draw.choice([1, 5])] for reader in readers]

        def text(header, rows):
            random.Random(order).shuffle(rows)
            return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(), *rows])

        self.write("books.csv", text("title year pages blurb tags price", books))
        packed = gzip.compress(text("reader title year stars", ratings).encode())
        (self.folder / "ratings.csv.gz").write_bytes(packed)
        self.write("graph.yaml", MANIFEST % label)

    def test_lists_and_numbers_are_learnt(self):
        self.write_tables("tags")
        run = self.train("--data . --epochs 100", program="train_nodeclf")["mean"]
        self.assertGreater(run["micro_f1"], 0.9)
        self.write_tables("price")
        run = self.train("--data . --epochs 100", program="train_nodeclf")["mean"]
        self.assertLess(run["rmse"], 0.4)  # The mean alone gives 0.82.

    def test_neither_row_order_nor_separator_changes_a_result(self):
        for program, model in [("train_nodeclf", "hmsg"), ("train_linkpred", "hmsg"), ("train_linkpred", "rgcn")]:
            for out, order, separator in [("one", 1, ","), ("other", 2, "\t")]:
                self.write_tables("tags", order, separator)
                self.train(f"--data . --epochs 3 --model {model}", out, program)
            for name in ["predictions.csv", "embeddings/book.npy"]:
                self.assertEqual(self.results_in("one")[name], self.results_in("other")[name])
            ids = (self.folder / "one/embeddings/book.ids.txt").read_text().splitlines()
            self.assertEqual(ids[:3], ["Book 0 (2000)", "Book 0 (2001)", "Book 1 (2000)"])
