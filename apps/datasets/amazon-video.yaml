# Users and the items that they reviewed, with the published 7:1:2 split and its negatives.
nodes:
  user: {count: 6259}
  item: {count: 20145}
edges:
  - name: reviewed
    from: user
    to: item
    file: train_val_test_pos_user_item_video_la.npz:train_pos_user_item
    validation: train_val_test_pos_user_item_video_la.npz:val_pos_user_item
    test: train_val_test_pos_user_item_video_la.npz:test_pos_user_item
    negatives:
      train: train_val_test_neg_user_item_video_la.npz:train_neg_user_item
      validation: train_val_test_neg_user_item_video_la.npz:val_neg_user_item
      test: train_val_test_neg_user_item_video_la.npz:test_neg_user_item
metapaths: [user-item-user, item-user-item, user-item, item-user]
link: reviewed
download:
  credit: 'Cai et al., "HMSG: Heterogeneous Graph Neural Network based on Metapath Subgraph Learning"'
  files:
    - name: train_val_test_pos_user_item_video_la.npz
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_Amazon/Amazon/train_val_test_pos_user_item_video_la.npz
      sha256: d8dd488e4669411ded9490d42b33f6262871b3cc534ad5a1822e782e4b2b6e3d
    - name: train_val_test_neg_user_item_video_la.npz
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_Amazon/Amazon/train_val_test_neg_user_item_video_la.npz
      sha256: b2e2b0f18a0aa4014372897877579de8eb2ad251b584a532e71b97b9034934b2
