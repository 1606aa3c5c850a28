# Users and the items that they reviewed, with the published 5:1:4 split and its negatives.
folder: ../amazon-video
nodes:
  user: {count: 6259}
  item: {count: 20145}
edges:
  - name: reviewed
    from: user
    to: item
    file: train_val_test_pos_user_item_video_half.npz:train_pos_user_item
    validation: train_val_test_pos_user_item_video_half.npz:val_pos_user_item
    test: train_val_test_pos_user_item_video_half.npz:test_pos_user_item
    negatives:
      train: train_val_test_neg_user_item_video_half.npz:train_neg_user_item
      validation: train_val_test_neg_user_item_video_half.npz:val_neg_user_item
      test: train_val_test_neg_user_item_video_half.npz:test_neg_user_item
metapaths: [user-item-user, item-user-item, user-item, item-user]
link: reviewed
download:
  credit: 'Cai et al., "HMSG: Heterogeneous Graph Neural Network based on Metapath Subgraph Learning"'
  files:
    - name: train_val_test_pos_user_item_video_half.npz
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_Amazon/Amazon/train_val_test_pos_user_item_video_half.npz
      sha256: 3feb684f0e0213a0423ec97b266f67b28c116088cf1f2cc4da4c161e961b7d1b
    - name: train_val_test_neg_user_item_video_half.npz
      url: https://raw.githubusercontent.com/junxincai/HMSG/3a5245d064062418907ceea24b64fe9f47427f99/HMSG/HMSG_Amazon/Amazon/train_val_test_neg_user_item_video_half.npz
      sha256: 9c8aa07f71e3237b8ee546e63d719501493a5a5f547f8d74a960b89963c8b7e9
