// Everything that a user can choose. The defaults are the HMSG paper's recipe.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace metafuse {

struct Settings {
  std::string data;
  std::string target;  ///< The node type to classify; empty where only one has labels.

  std::string model = "hmsg";
  std::string recipe = "paper";
  std::vector<std::string> metapaths;  ///< Empty takes the manifest's.
  std::string aggregator = "attention";
  std::int32_t dim = 64, heads = 8;
  std::int32_t max_neighbours = 0;  ///< Zero keeps them all.

  std::int32_t epochs = 1000, patience = 30;
  double dropout = 0.6, learning_rate = 0.005, weight_decay = 0.001;
  std::uint64_t seed = 0;
  std::int32_t repeats = 1;

  std::string device = "auto";
  std::int32_t threads = 0;        ///< Zero takes every core.
  std::uint64_t memory_limit = 0;  ///< In bytes; zero takes what the device has free.
  std::string out;
  bool force = false, quiet = false;
};

}  // namespace metafuse
