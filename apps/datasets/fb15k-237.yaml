# A part of Freebase, without the relations that are each other's inverses.
format: openke
download:
  credit: 'Toutanova and Chen, "Observed versus latent features for knowledge base and text inference", as numbered by OpenKE'
  files:
    - name: entity2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/FB15K237/entity2id.txt
      sha256: e4546cfdcd0b9bd0151cc0f6ef2edee29eb2bb55a3d47e668194999c036fba0d
    - name: relation2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/FB15K237/relation2id.txt
      sha256: fefd26d6cd5ff9d360efe5360c11bf112d019f42b3acf165a5c04aa2b66a42d9
    - name: train2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/FB15K237/train2id.txt
      sha256: 5f44223a02b39b8e398e77a787feb4f06e9ffccf1ae87047bbf38fcc8cc08bd2
    - name: valid2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/FB15K237/valid2id.txt
      sha256: 7d21e778de4369d5348f5cff23a08dc847ab5fce4b5f07c80113297d2dc60a86
    - name: test2id.txt
      url: https://raw.githubusercontent.com/thunlp/OpenKE/64c4ec8157abfc39112772e9825a349091da45f1/benchmarks/FB15K237/test2id.txt
      sha256: 6027e649c1716ac9c1ef2f24672a416aa277aff3e14850ef915ac5a21df70417
