"""report.html from each kind of run, and users' names in it and in predictions.csv."""

import re
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from program_case import ProgramCase

NAMES = ["<script>alert(1)</script>", "=1+1", "'=1+1", "a;@b &amp; c"]


class Page(HTMLParser):
    """The tags in use, and each section's table rows and number of dots."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.rows, self.dots = set(), set(), {}, Counter()
        self.section = self.inside = None
        self.text = path.read_text(encoding="utf-8")
        self.feed(self.text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self.dots[self.section] += tag == "circle"
        if tag == "tr":
            self.rows[self.section].append([])
        if tag in ("td", "th"):
            self.rows[self.section][-1].append("")
        if tag in ("h2", "td", "th"):
            self.inside = tag

    def handle_endtag(self, tag):
        if tag == self.inside:
            self.inside = None

    def handle_data(self, data):
        if self.inside == "h2":
            self.section, self.inside = data.strip(), None
            self.rows[self.section] = []
        elif self.inside:
            self.rows[self.section][-1][-1] += data


class Report(ProgramCase):
    program = "train_nodeclf"

    def page(self, flags, *sections, program=None):
        self.metrics = self.train(f"{flags} --dim 8", program=program)
        page = Page(self.folder / "out/report.html")
        self.assertEqual(list(page.rows), ["Scores", "Training", *sections, "Embeddings", "Settings"])
        self.assertFalse(page.tags & {"script", "link", "img", "iframe", "a"})
        self.assertFalse(page.attributes & {"src", "href"})
        return page

    def write_people(self, label):
        self.write("people.csv", ["id,group", *(f"@p{k},{label(k)}" for k in range(200))])
        self.write("clubs.csv", ["id,club", *(f"@p{k},c{k % 4}" for k in range(200))])
        self.write(
            "graph.yaml",
            "nodes:\n  person: {file: people.csv, id: id, label: group}\n"
            "edges:\n  - {name: in, from: person, to: club, file: clubs.csv, columns: [id, club]}\n",
        )

    def test_names_stay_text_and_the_matrix_counts_the_predictions(self):
        self.write_people(lambda k: NAMES[k % 4 if k % 7 else 0])
        page = self.page("--data . --model rgcn", "Confusion matrix", "Precision and recall")
        manual = (Path(__file__).parents[2] / "docs/report.md").read_text(encoding="utf-8")
        guard = re.search(r'r"""(.*)"""', manual)[1]
        written = self.table("out/predictions.csv")
        self.assertFalse([cell for row in written for cell in row.values() if re.search("(^|;)[=@]", cell)])
        rows = [{name: re.sub(guard, "", cell) for name, cell in row.items()} for row in written]
        self.assertCountEqual([row["id"] for row in rows], [f"@p{k}" for k in range(200)])
        tested = Counter((row["label"], row["predicted"]) for row in rows if row["split"] == "test")
        matrix = {row[0][2:]: row[1:] for row in page.rows["Confusion matrix"][1:]}
        self.assertCountEqual(matrix, NAMES)
        for name, counts in matrix.items():
            self.assertEqual(counts, [str(tested[name, other] or "·") for other in matrix])

    def test_the_same_run_gives_the_same_page_and_force_replaces_it(self):
        sections = ("Metapath weights", "Confusion matrix", "Precision and recall")
        first, other, again = (
            self.page(f"--data demo --epochs 4 --repeats 2 {flags}", *sections)
            for flags in ("--threads 1", "--seed 5", "--threads 3")
        )
        untimed = [re.sub(r"(_ms<|_mb<|device: ).*", "", page.text) for page in (first, other, again)]
        self.assertEqual(untimed[0], untimed[2])
        self.assertNotEqual(untimed[0], untimed[1])
        self.assertIn("synthetic", again.text)
        scores = {row[0]: row[1] for row in again.rows["Scores"]}
        self.assertEqual(scores["macro_f1"], f"{self.metrics['mean']['macro_f1']:.4f}")
        self.assertAlmostEqual(sum(float(row[1]) for row in again.rows["Metapath weights"]), 1, places=2)

    def test_a_page_is_not_overwritten_without_force(self):
        (self.folder / "out").mkdir()
        self.write("out/report.html", "mine")
        self.refuses("--data demo --out out", "report.html", "--force")

    def test_an_id_with_a_line_break_keeps_to_one_line_of_the_ids(self):
        chain = [f"<p:{k}> <p:next> <p:{k + 1}> ." for k in range(20)]
        self.write("facts.nt", [*chain, r'<p:0> <p:says> "two\nlines" .'])
        self.train("--data facts.nt --model distmult --dim 2 --epochs 1", program="train_linkpred")
        ids = (self.folder / "out/embeddings/entity.ids.txt").read_text(encoding="utf-8").splitlines()
        self.assertEqual(len(ids), 22)

    def test_several_labels(self):
        self.write_people(lambda k: "all|odd" if k % 2 else "all")
        rows = self.page("--data . --model rgcn", "Precision and recall").rows["Precision and recall"][1:]
        self.assertEqual([row[0] for row in rows], ["all", "odd"])
        macro = sum(float(row[-1]) for row in rows) / 2
        self.assertAlmostEqual(macro, self.metrics["mean"]["macro_f1"], delta=0.0005)

    def test_regression(self):
        self.write_people(lambda k: k % 4 * 2.5)
        page = self.page("--data . --model rgcn", "Predicted against true")
        tested = sum(row["split"] == "test" for row in self.table("out/predictions.csv"))
        self.assertEqual(page.dots["Predicted against true"], tested)

    def test_links(self):
        page = self.page("--data demo --epochs 3", "Metapath weights", "ROC curve", program="train_linkpred")
        positives = sum(row["label"] == "1" for row in self.table("out/predictions.csv"))
        self.assertIn(f"{positives} test links against", page.text)

    def test_triples(self):
        self.write("kg.tsv", [f"e{k % 50}\tr{k % 3}\te{k * 7 % 47}" for k in range(300)])
        flags = "--data kg.tsv --model distmult --epochs 30 --validate-every 10"
        page = self.page(flags, "Hits@k", program="train_linkpred")
        self.assertIn(f"{2 * len(self.table('out/predictions.csv'))} test queries", page.text)

    def test_folds_are_pooled(self):
        self.write("PAIRS_A.txt", [f"{k + 1}, {(k ^ 1) + 1}" for k in range(60)])
        self.write("PAIRS_graph_indicator.txt", [k // 2 + 1 for k in range(60)])
        self.write("PAIRS_graph_labels.txt", [k % 2 for k in range(30)])
        sections = ("Confusion matrix", "Precision and recall")
        page = self.page("--data . --epochs 3 --repeats 2", *sections, program="train_graphclf")
        self.assertEqual([row[1] for row in page.rows["Precision and recall"][1:]], ["15", "15"])
        self.assertEqual(page.rows["Scores"][0][0], "20 folds")
        self.assertEqual(page.dots["Embeddings"], 30)
