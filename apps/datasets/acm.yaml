# Papers labelled by research area.
nodes:
  # The file's rows sum to one; the HMSG paper uses a plain bag of words.
  paper: {features: p_feat.npz, binarise: true, labels: labels.npy}
edges:
  - {name: written_by, from: paper, to: author, file: pa.txt}
  - {name: about, from: paper, to: subject, file: ps.txt}
metapaths: [paper-author-paper, paper-subject-paper, paper-author, paper-subject]
download:
  credit: 'Wang et al., "Self-supervised Heterogeneous Graph Neural Network with Co-contrastive Learning" (HeCo)'
  files:
    - name: pa.txt
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/pa.txt
      sha256: e67385fc13c3b3b624d81de7eb6e4245d9aeafa063c5466c6fab0f151bcb84d6
    - name: ps.txt
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/ps.txt
      sha256: 3da7615ef5567c5f7f1ab9ec770c4b4b8b6a54790baa1cda3d4499329dfc22d5
    - name: p_feat.npz
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/p_feat.npz
      sha256: 9e1019dfceaaabb19ee5b5f09de3147ffbaa818b43c3fc3f92bdfaf4ed5f02f4
    - name: labels.npy
      url: https://raw.githubusercontent.com/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm/labels.npy
      sha256: 019284b3e6a58fc8ebd432fb99aaaf183ad41dbf56b8ca7af0b56dca9dd844b5
