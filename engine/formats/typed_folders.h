// The folders in which other tools keep graphs of several node types.
#pragma once

#include "engine/graph/graph.h"
#include "engine/io/manifest.h"

namespace metafuse {

/// DGL's CSVDataset: meta.yaml and the tables that it names. `keys` say how to read labels and numbers.
Graph read_dgl(const std::string& folder, const Manifest::Nodes& keys);

/// The Heterogeneous Graph Benchmark: node.dat, link.dat, and labels or test links.
Graph read_hgb(const std::string& folder);

/// Whether this is the raw/ folder of one of OGB's heterogeneous sets.
bool is_ogb(const std::string& folder);

/// `folder` is raw/ or its parent. `split` names one of the folders under split/, or is empty.
Graph read_ogb(const std::string& folder, const std::string& split);

}  // namespace metafuse
