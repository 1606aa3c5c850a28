# The people, projects and papers of a research institute, in RDF. People are labelled by research group;
# the two predicates that state it have been taken out of the file.
format: rdf
download:
  credit: 'Ristoski, de Vries and Paulheim, "A Collection of Benchmark Datasets for Systematic Evaluations of Machine Learning on the Semantic Web"'
  files:
    - name: aifb_stripped.nt.gz
      url: https://raw.githubusercontent.com/pbloem/gated-rgcn/44d9324f9a6821fb12dcea98f669ed0aa6ab401b/data/aifb/aifb_stripped.nt.gz
      sha256: ba4191235456e09d8f12a2415f24273b8d7641ffee6001ca9340f02c04d77fea
    - name: testSet.tsv
      url: https://raw.githubusercontent.com/pbloem/gated-rgcn/44d9324f9a6821fb12dcea98f669ed0aa6ab401b/data/aifb/testSet.tsv
      sha256: e384415e23ff4e001e1259810867dda61dfa2547851e9c0b9f130f40f2cb97c1
    - name: trainingSet.tsv
      url: https://raw.githubusercontent.com/pbloem/gated-rgcn/44d9324f9a6821fb12dcea98f669ed0aa6ab401b/data/aifb/trainingSet.tsv
      sha256: 5ed245d354691768fc3386f18c66331043317440ff8e2c0706353cb0d35cd73a
