"""Tables that sorting, quoting or a spreadsheet has damaged never load silently as another graph."""

from program_case import ProgramCase

PAPERS = [f"p{paper},title {paper},{'ab'[paper % 2]}" for paper in range(30)]
EDGES = [f"p{paper},A{(paper + step) % 9},{1 + step}" for paper in range(30) for step in range(3)]
INSPECT = "--data . --device cpu --max-length 2"


class DamagedTables(ProgramCase):
    program = "inspect_graph"

    def setUp(self):
        super().setUp()
        self.write_papers()
        self.write_edges()
        self.write_manifest()

    def write_papers(self, *more):
        self.write("papers.csv", ["doi,title,topic", *PAPERS, *more])

    def write_edges(self, *more):
        self.write("by.csv", ["doi,author,rank", *EDGES, *more])

    def write_manifest(self, edge_keys="", more="", node_keys=""):
        self.write(
            "graph.yaml",
            [
                f"nodes: {{paper: {{file: papers.csv, id: doi, text: title, label: topic, {node_keys}}}}}",
                "edges:",
                f"- {{name: by, from: paper, to: author, file: by.csv, columns: [doi, author], {edge_keys}}}",
                more,
            ],
        )

    def test_rows_above_the_header_are_refused_and_a_title_is_noted(self):
        clean = self.call(INSPECT).stdout.partition("Metapaths")[0]
        self.write("by.csv", [*EDGES[:5], "doi,author,rank", *EDGES[5:]])
        self.refuses(INSPECT, "by.csv:1", "5 line(s) above the header on line 6")
        self.write("by.csv", ["Authors,,", "Saved today", "", "doi,author,rank", *EDGES])
        result = self.call(INSPECT)
        self.assertIn("2 line(s) above the header on line 4 are skipped", result.stderr)
        self.assertIn(clean, result.stdout)

    def test_stray_quotes_swallow_no_rows(self):
        for rows in [
            ['p0,"Bud,1', "p1,A1,1", 'p2,Jr",1'],
            ['p0,A1,"', 'p2,A1,"'],  # Ditto marks, in a column that is not used.
            ['p0,"A', '1",1'],
        ]:
            self.write_edges(*rows)
            self.refuses(INSPECT, "by.csv:92", f"line {91 + len(rows)}")
        self.write_edges()
        for rows in [['q0,"Deep,a', 'q1,Wide",b'], ['"q', '0",Deep,a'], ['q0,Deep,"a', 'b"']]:
            self.write_papers(*rows)
            self.refuses(INSPECT, "papers.csv:32", "line 33")
        self.write_papers('q0,"One, two, three', 'four, five, six",a')
        self.assertRegex(self.call(INSPECT).stdout, r"\b31\b")

    def test_a_cell_of_unquoted_tsv_may_start_with_a_quote(self):
        rows = ["doi,author,rank", *EDGES, '"p0","Bud" Smith,1', 'p1,"Bud" Smith,1', 'p2,"bud" smith,1']
        self.write("by.csv", [row.replace(",", "\t") for row in rows])
        self.assertIn("""'"Bud" Smith' and '"bud" smith'""", self.call(INSPECT).stderr)

    def test_a_list_is_no_id(self):
        for cell, remedy in [
            ("A1; A2", 'lists: {author: ";"}'),
            ('"A1, A3"', 'lists: {author: ","}'),
            ("\"['A1', 'A4']\"", "Python"),
            ('"[1, 4]"', "Python"),
            ("[]", "Python"),
        ]:
            self.write_edges(f"p0,{cell},1")
            self.refuses(INSPECT, "by.csv:92", remedy)
        self.write_edges("p0;p1,A1,1")
        self.refuses(INSPECT, "by.csv:92", 'lists: {doi: ";"}')
        self.write_edges('p0,"A1, Jr",1')
        self.call(INSPECT)
        self.write("later.csv", ["doi,author", "p0,Jr"])
        later = "- {name: later, from: paper, to: author, file: later.csv, columns: [doi, author]}"
        self.write_manifest(more=later)
        self.refuses(INSPECT, "by.csv:92", "one id or a list")
        self.write_manifest("lists: {author: none}", later)
        self.call(INSPECT)

    def test_missing_values_make_no_silent_hub(self):
        for cell in ["#N/A", "#REF!"]:
            self.write_edges(f"p0,{cell},1")
            self.refuses(INSPECT, "by.csv:92", "spreadsheet's error")
        self.write_edges("p0,nan,1", "p0,NULL,1", "p0,\\N,1", "p0,NA,1")
        notes = self.call(INSPECT).stderr
        for cell in ["nan", "NULL", "\\N"]:
            self.assertIn(f"'{cell}' is read as one author", notes)
        self.assertNotIn("'NA'", notes)
        for row in ["#N/A,title,a", "q0,title,#N/A"]:
            self.write_papers(row)
            self.refuses(INSPECT, "papers.csv:32", "spreadsheet's error")

    def test_the_label_makes_no_edges(self):
        for columns in ["[doi, Topic]", "[doi, [title, topic]]", "[doi, title], type_column: topic"]:
            self.write_manifest(more=f"- {{from: paper, to: x, file: ./papers.csv, columns: {columns}}}")
            self.refuses(INSPECT, "'topic' is the label")

    def test_numbers_do_not_merge_silently(self):
        self.write_manifest("type_column: rank")
        self.write_edges("p0,A5,1.1", "p0,A6,1.10")
        self.write(
            "papers.csv", ["doi,title,topic", *[f"p{n},t,{['01', '1', '2'][n % 3]}" for n in range(30)]]
        )
        notes = self.call(INSPECT).stderr
        self.assertIn("'1.1' and '1.10' are the same number", notes)
        self.assertIn("'01' and '1' are the same number", notes)
        self.write_edges('p0,A5,"2,000"')
        self.refuses(INSPECT, "by.csv:92", "fraction or thousands")
        self.write_papers('q0,title,"2,000"')
        self.write_manifest(node_keys="task: classification")
        self.refuses(INSPECT, "papers.csv:32", "fraction or thousands")

    def test_every_model_predicts_a_family_with_its_own_test_file(self):
        self.write("test.csv", ["doi,author", *[f"p{paper},A{(paper + 4) % 9}" for paper in range(10)]])
        for link in ["link: by", ""]:
            self.write_manifest("type_column: rank, test: test.csv", link)
            for model in ["rgcn", "distmult"]:
                said = self.call(
                    f"--data . --device cpu --epochs 1 --model {model}", program="train_linkpred"
                )
                self.assertIn("10 to test on", said.stdout + said.stderr)
                self.assertIn("merged into one relation", said.stderr)

    def test_a_metapath_along_a_merged_type_is_explained(self):
        self.write_manifest("type_column: rank", "link: by\nmetapaths: [paper-@by.1-author]")
        cause = "the link to predict is by, which merges"
        report = self.call(INSPECT).stdout
        self.assertIn(cause, report)
        self.assertIn("Metapaths from author", report)
        self.assertIn(cause, self.call("--data . --device cpu", status=2, program="train_linkpred").stderr)
        self.assertNotIn("Node types", self.call(f"{INSPECT} --metapaths paper-nothing", status=2).stdout)
