# The semantic network of the Unified Medical Language System.
format: triples
download:
  credit: 'McCray, "An upper-level ontology for the biomedical domain", as split in PyKEEN'
  files:
    - name: train.txt
      url: https://raw.githubusercontent.com/pykeen/pykeen/05c7bbb20c952f3e5e958e694344ace4005b1bbb/src/pykeen/datasets/umls/train.txt
      sha256: 873ef4925516b83e7f6f8cc02b4be51d848828710a7f65a956f0ac4a9e452f35
    - name: valid.txt
      url: https://raw.githubusercontent.com/pykeen/pykeen/05c7bbb20c952f3e5e958e694344ace4005b1bbb/src/pykeen/datasets/umls/valid.txt
      sha256: 025c98f8a4891e2a6582ec5b40ee0d904031edad9c52554522f4b7904820c98e
    - name: test.txt
      url: https://raw.githubusercontent.com/pykeen/pykeen/05c7bbb20c952f3e5e958e694344ace4005b1bbb/src/pykeen/datasets/umls/test.txt
      sha256: a7eb529a3d2810fcc96341ccc97c625a5e202f8389673aa6bd317eeebbb79014
