# Molecules, labelled by whether they cause mutations. Atoms are node types and bonds are relations.
format: tu
download:
  credit: 'Debnath et al., "Structure-activity relationship of mutagenic aromatic and heteroaromatic nitro compounds", in the TU collection'
  files:
    - name: MUTAG_A.txt
      url: https://raw.githubusercontent.com/ysig/GraKeL/24d496d8dac448bd520ac8d83b571fbaafc0db71/grakel/tests/data/MUTAG/MUTAG_A.txt
      sha256: d9656ca7493f3445d737c711710bb36fd432dddd1c0ea32e1d4713c86ebd28e2
    - name: MUTAG_edge_labels.txt
      url: https://raw.githubusercontent.com/ysig/GraKeL/24d496d8dac448bd520ac8d83b571fbaafc0db71/grakel/tests/data/MUTAG/MUTAG_edge_labels.txt
      sha256: 4669ce755075ff86c3240709345745886400908fa637a49310459b9c267b3e56
    - name: MUTAG_graph_indicator.txt
      url: https://raw.githubusercontent.com/ysig/GraKeL/24d496d8dac448bd520ac8d83b571fbaafc0db71/grakel/tests/data/MUTAG/MUTAG_graph_indicator.txt
      sha256: 7d520a4d6c7961c0cdeabe076d8fe27e795b6d373485c9a2b744987e560a2056
    - name: MUTAG_graph_labels.txt
      url: https://raw.githubusercontent.com/ysig/GraKeL/24d496d8dac448bd520ac8d83b571fbaafc0db71/grakel/tests/data/MUTAG/MUTAG_graph_labels.txt
      sha256: a1518ea39ba3426bd42f57396b9c4baffe68e9adc718caeeab0119c6591a5f2c
    - name: MUTAG_node_labels.txt
      url: https://raw.githubusercontent.com/ysig/GraKeL/24d496d8dac448bd520ac8d83b571fbaafc0db71/grakel/tests/data/MUTAG/MUTAG_node_labels.txt
      sha256: 678f429965490e84dd27713017538c995fc05d1621beac910848b600015ee863
