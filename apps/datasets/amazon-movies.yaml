# Users and the items that they reviewed. The file holds only the paper's training edges, which are split again.
name: amazon-movies (only the paper's training edges, split again, so its scores are not the paper's)
nodes:
  user: {count: 12453}
  item: {count: 32395}
edges:
  - {name: reviewed, from: user, to: item, file: user_item_movie_la.npy}
metapaths: [user-item-user, item-user-item, user-item, item-user]
link: reviewed
download:
  credit: 'Cai et al., "HMSG: Heterogeneous Graph Neural Network based on Metapath Subgraph Learning"'
  files:
    - name: user_item_movie_la.npy
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_Amazon/Amazon/user_item_movie_la.npy
      sha256: 7d5859953e4b7104062905edb135d235e9cc7a7e1f861856391f8d55e1e3f211
