# Authors labelled by research area.
nodes:
  author: {features: a_feat.npz, labels: labels.npy}
  paper: {features: p_feat.npz}
edges:
  - {name: written_by, from: paper, to: author, file: pa.txt}
  - {name: published_at, from: paper, to: conference, file: pc.txt}
  - {name: mentions, from: paper, to: term, file: pt.txt}
metapaths:
  - author-paper-author
  - author-paper-conference-paper-author
  - author-paper-term-paper-author
  - author-paper
download:
  credit: 'Wang et al., "Self-supervised Heterogeneous Graph Neural Network with Co-contrastive Learning" (HeCo)'
  files:
    - name: pa.txt
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp/pa.txt
      sha256: 94cf38a92733d21664f55907305773bb6fb90dd9d1579392517596488f061382
    - name: pc.txt
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp/pc.txt
      sha256: 316182e11f19fddfc3a01ebd6541134a7c3931ee62262e638be607bb3f9768e4
    - name: pt.txt
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp/pt.txt
      sha256: 78f3d6f9a528ed112a2d29bd2a672cdf13a03779a87ce89856e6a622eda280b8
    - name: a_feat.npz
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp/a_feat.npz
      sha256: 997876bf8d90d29fdb90bf4801a9909893a9ee5646a85aeca079ce167595ec41
    - name: p_feat.npz
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp/p_feat.npz
      sha256: 99c3d1836c44cda016f790d1cdbcc76fed729e48b9e2a9332eac145960716d9f
    - name: labels.npy
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/dblp/labels.npy
      sha256: 817efdc3ebb9e96067b8770dad5894b06ecabde2ac95d4b17443985f0439fda7
