# Movies labelled by genre, with a bag of words for each.
nodes:
  movie: {features: features_0.npz, labels: label.txt}
edges:
  - {name: stars, from: movie, to: actor, file: M_A.txt}
  - {name: directed_by, from: movie, to: director, file: M_D.txt}
metapaths: [movie-actor-movie, movie-director-movie, movie-actor, movie-director]
download:
  credit: 'Cai et al., "HMSG: Heterogeneous Graph Neural Network based on Metapath Subgraph Learning"'
  files:
    - name: M_A.txt
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_IMDB/IMDB/M_A.txt
      sha256: 9db9357f04936c359f674d266557c5ff8f50cf9c4fce2f40669b60c369d1c91d
    - name: M_D.txt
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_IMDB/IMDB/M_D.txt
      sha256: 80d7e6597dccfbb32a381033bd441b92098bc220cd11841a7f836f80b72c1065
    - name: features_0.npz
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_IMDB/IMDB/features_0.npz
      sha256: a43584c4a3f1373b7ac1a3394266b80988287badd983fedd0f91421e40687a3d
    - name: label.txt
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_IMDB/IMDB/label.txt
      sha256: 87ec2586dd7ce35c2d13323d6219eb3e79fa9cecf8a4eede23a31ad10a474bfe
