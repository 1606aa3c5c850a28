"""Files in known formats that could be misread: each gives the right graph, or a message with the cause."""

from inspection_case import InspectionCase, rows_of

TRIPLES = [(f"e{n % 12}", f"r{n % 3}", f"e{n // 12 + 5}") for n in range(36)]
NODES = 40


class FormatCase(InspectionCase):
    def look(self):
        """The report and the notes."""
        result = self.call("--data . --device cpu --max-length 2")
        return result.stdout + "\n\n" + result.stderr

    def is_refused(self, *parts):
        self.refuses("--data . --device cpu", *parts)

    def classes(self):
        return {name: int(row["labelled"]) for name, row in rows_of(self.look(), "Labels of").items()}


class Triples(FormatCase):
    def write_triples(self, name, header="", more=lambda _: "", triples=TRIPLES):
        self.write(name, [header, *("\t".join(triple) + more(n) for n, triple in enumerate(triples))])

    def test_a_header_in_other_words_is_no_triple(self):
        self.write_triples("train.txt", "head_id\trelation_id\ttail_id")
        self.assertIn("Relations: 3, with 36 edges", self.look())
        self.write_triples("train.txt", "reader\tdoi\tstars")
        self.is_refused("'reader', 'doi' and 'stars'", "manifest")
        self.write_triples("train.txt", "Exported knowledge graph")
        self.is_refused("title")
        self.write_triples("train.txt")
        self.write_triples("test.txt", "drug\teffect\tgene", triples=TRIPLES[:6])
        self.is_refused("test.txt", "header")

    def test_false_triples_are_left_out(self):
        header = "head\trelation\ttail\tlabel\tsource url"
        self.write_triples("train.txt", header, lambda n: "\t1\tx" if n < 20 else "\t-1\tx")
        said = self.look()
        for part in ("with 20 edges", "16 triple(s) are marked as false", "'source url' are not read"):
            self.assertIn(part, said)
        self.write_triples("train.txt", header, lambda _: "\t0.7\tx")
        self.is_refused("train.txt:2", "rename")

    def test_a_split_column_keeps_test_triples_out_of_the_graph(self):
        for name in ("split", "fold"):
            header = f"head\trelation\ttail\t{name}"
            self.write_triples("train.txt", header, lambda n: "\ttrain" if n < 30 else "\ttest")
            self.assertIn("with 30 edges", self.look())
        self.write_triples("test.txt", header, lambda _: "\ttrain")
        self.is_refused("test.txt:2", "test part")

    def test_commas_and_spaces(self):
        rows = ["Ann Lee,born in,Hull", "Bo Chan,born in,York"]
        self.write("train.txt", rows)
        self.is_refused(".csv")
        self.write("train.txt", [*rows, "Cy,born in,York"])
        self.assertIn("Relations: 1, with 3 edges", self.look())
        self.write("train.txt", ["Paris,_Texas in Texas,_USA", "Hull in England"])
        self.assertIn("Relations: 1, with 2 edges", self.look())

    def test_an_unusual_order_needs_a_header_in_each_file(self):
        turned = [(head, tail, relation) for head, relation, tail in TRIPLES]
        self.write_triples("train.txt", "head\ttail\trelation", triples=turned[:30])
        self.write_triples("test.txt", triples=turned[30:])
        self.is_refused("test.txt: there is no header")

    def test_a_test_file_of_another_name_is_not_passed_over(self):
        self.write_triples("train.txt", triples=TRIPLES[:30])
        self.write_triples("test_triples.txt", triples=TRIPLES[30:])
        self.is_refused("test_triples.txt", "`triples`")
        self.write_triples("testing.txt", triples=TRIPLES[30:])
        self.assertIn("'test_triples.txt' are not read", self.look())


class LabelRules:
    """What holds for the labels of any table."""

    def test_marks_of_no_label(self):
        self.write_labels(["0", "1", "NA", "-1"] * 10)
        self.assertEqual(self.classes(), {"0": 10, "1": 10})
        self.write_labels(["a", "b", "", "-1"] * 10)
        self.assertEqual(self.classes(), {"a": 10, "b": 10})
        self.write_labels(["1", "-1"] * 20)
        self.assertEqual(self.classes(), {"1": 20, "-1": 20})
        self.write_labels(["a", "NA"] * 20)
        self.is_refused("unlabelled")
        self.write("graph.yaml", [f"format: {self.format}", "unlabelled: nan"])
        self.assertEqual(self.classes(), {"a": 20, "NA": 20})

    def test_quantities(self):
        self.write_labels(["NA", *(n + 0.5 for n in range(1, NODES))])
        self.assertIn("read as for `task: regression`", self.look())
        self.write_labels(range(1980, 1980 + NODES))
        self.is_refused("task: regression")
        self.write("graph.yaml", [f"format: {self.format}", "task: regression"])
        self.look()

    def test_a_decimal_comma(self):
        self.write_labels([f"{n % 4},5" for n in range(NODES)])
        self.is_refused("'0,5'", "decimal")
        self.write("graph.yaml", [f"format: {self.format}", 'decimal: ","'])
        with_commas = self.look()
        self.write_labels([f"{n % 4}.5" for n in range(NODES)])
        self.write("graph.yaml", [f"format: {self.format}"])
        self.assertEqual(with_commas, self.look())

    def test_lists_and_twins(self):
        self.write_labels(["a", "b", "a|b", "a"] * 10)
        self.assertEqual(self.classes(), {"a": 30, "b": 20})
        self.write_labels(["ml", "ML"] * 20)
        self.assertRegex(self.look(), "note: .*'ML'")


class Dgl(LabelRules, FormatCase):
    format = "dgl"

    def write_labels(self, labels, feature="1"):
        self.write("meta.yaml", ["node_data: [{file_name: n.csv}]", "edge_data: [{file_name: e.csv}]"])
        self.write("n.csv", ["node_id;label;feat", *(f"{n};{y};{feature}" for n, y in enumerate(labels))])
        self.write("e.csv", ["src_id;dst_id", *(f"{n};{n // 2}" for n in range(NODES))])

    def test_one_hot_vectors_are_classes(self):
        self.write_labels(["[0, 1]", "[1, 0]", "[1, 0]", ""] * 10)
        self.assertEqual(self.classes(), {"0": 20, "1": 10})
        self.assertNotIn("multilabel", self.look())

    def test_a_feature_with_a_decimal_comma(self):
        self.write_labels([0, 1] * 20, feature="0,5")
        self.is_refused("'feat'", "decimal")
        for mark, width in ((",", "1"), (".", "2")):
            self.write("graph.yaml", ["format: dgl", f'decimal: "{mark}"'])
            self.assertEqual(rows_of(self.look(), "Node types")["_V"]["features"].split()[0], width)


class Rdf(LabelRules, FormatCase):
    format = "rdf"

    def write_labels(self, labels, header=("node;label",), name="labels.csv", first=0):
        self.write("g.nt", [f"<x:{n}> <x:p> <x:{n // 2}> ." for n in range(NODES)])
        self.write(name, [*header, *(f"x:{n};{label}" for n, label in enumerate(labels, first))])

    def test_a_title_above_the_header(self):
        for title in ("My labels", "sep=;", "My labels;"):
            self.write_labels("ab" * 20, (title, "node;label"))
            self.assertEqual(self.classes(), {"a": 20, "b": 20})

    def test_a_split_column_of_any_name(self):
        rows = ["a;train;3", "b;train;3", "a;dev;3", "b;test;3"] * 10
        self.write_labels(rows, ("node;label;part;age",))
        said = self.look()
        self.assertIn("20 to train on, 10 to validate on and 10 to test on", said)
        self.assertIn("'age' are not read", said)

    def test_tables_have_the_same_names_as_triples(self):
        self.write_labels("ab" * 10, name="training.csv")
        self.write_labels("ab" * 4, name="dev.csv", first=20)
        self.write_labels("ab" * 6, name="testing.csv", first=28)
        self.assertIn("20 to train on, 8 to validate on and 12 to test on", self.look())
        (self.folder / "testing.csv").rename(self.folder / "test_labels.csv")
        self.is_refused("test_labels.csv", "`rdf`")

    def test_blank_nodes_keep_their_names_in_turtle(self):
        for letter in "bB":
            self.write("g.ttl", [f"_:{letter}{n} <x:p> [ <x:q> <x:o> ] ." for n in range(1, 21)])
            self.write("labels.csv", ["node,label", *(f"_:{letter}{n},{n % 2}" for n in range(1, 21))])
            self.write("graph.yaml", ["format: rdf", "drop: ['x:q']"])
            self.assertEqual(rows_of(self.look(), "Node types")["entity"]["nodes"], "40")
            # The named nodes have no other edge, and stay only if the labels are theirs.
            self.write("graph.yaml", ["format: rdf", "drop: ['x:p']"])
            self.assertEqual(rows_of(self.look(), "Node types")["entity"]["nodes"], "41")
        self.write("g.ttl", ["_:B1 <x:p> <x:a> .", "_:b1 <x:p> <x:b> ."])
        self.is_refused("_:b1", "_:B1", "N-Triples")


class Benchmarks(FormatCase):
    def test_ogb_labels_that_pandas_left_empty(self):
        for folder in ("raw/relations/paper___cites___paper", "raw/node-label/paper"):
            (self.folder / folder).mkdir(parents=True)
        self.write("raw/num-node-dict.csv", ["paper", NODES])
        self.write("raw/relations/paper___cites___paper/edge.csv", [f"{n},{n // 2}" for n in range(NODES)])
        for rows in (['""', "0.0", "1.0", "1.0"], [",", "1.0,1.0", "0.0,1.0", "0.0,1.0"]):
            self.write("raw/node-label/paper/node-label.csv", rows * 10)
            self.assertEqual(rows_of(self.look(), "Node types")["paper"]["labelled"], "30")

    def test_hgb_with_no_test_labels_trains_on_four_fifths(self):
        self.write("node.dat", [f"{n}\t\t0" for n in range(NODES)])
        self.write("link.dat", [f"{n}\t{n // 2}\t0\t1" for n in range(NODES)])
        self.write("label.dat", [f"{n}\t\t0\t{n % 2}" for n in range(NODES)])
        self.assertIn("32 to train on, 8 to validate on and 0 to test on", self.look())

    def test_a_tu_set_whose_last_graph_has_no_node(self):
        self.write("X_graph_indicator.txt", [n // 2 + 1 for n in range(NODES)])
        self.write("X_A.txt", [f"{n}, {n + 1}" for n in range(1, NODES, 2)])
        self.write("X_graph_labels.txt", [n % 2 for n in range(21)])
        said = self.call("--data . --device cpu --epochs 1", program="train_graphclf").stderr
        self.assertIn("1 graph(s) have no node", said)
