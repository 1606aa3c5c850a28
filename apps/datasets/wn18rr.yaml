# A part of WordNet, without the relations that are each other's inverses.
format: openke
download:
  credit: 'Dettmers et al., "Convolutional 2D Knowledge Graph Embeddings", as numbered by OpenKE'
  files:
    - name: entity2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/WN18RR/entity2id.txt
      sha256: f527c42d07034357ab44f358c645a5da539f62010931c9a06129c88b3b5f8b87
    - name: relation2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/WN18RR/relation2id.txt
      sha256: 72d6dc150ac943c07d1b4fd00fb1cf4baa9d5d3fea3064da5ab2a44497299988
    - name: train2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/WN18RR/train2id.txt
      sha256: 5bc06b8ff99cc6792a4fb455371de3b2ea7d5564d4da8e8ea34cdc81d70fd013
    - name: valid2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/WN18RR/valid2id.txt
      sha256: 5cf2dc67befb085ff06677440845bac6f12b20238d2bd49eb5b158c30d718725
    - name: test2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/WN18RR/test2id.txt
      sha256: 3a0017f54a2c375922e44433e4ffe65a88b633efaf7aa6cf570c02648c60c38d
