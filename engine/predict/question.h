// What a user asks of predict.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace metafuse {

struct Question {
  std::string model;
  std::string data;  ///< Empty takes what the model was trained on.
  bool all_links = false;

  std::string id, ids_file;  ///< With neither, every node is asked about.
  std::string type, to_type, relation;
  std::vector<std::string> columns;

  bool all_classes = false;
  std::string pairs_file, triples_file;
  std::int32_t top_k = 0;  ///< Zero where it was not given.
  bool reverse = false;
  bool embeddings = false;
  std::string explain;

  std::string device = "auto";
  std::int32_t threads = 0;
  std::uint64_t memory_limit = 0;
  std::string out;
  bool force = false;
};

/// All of predict after its flags.
void answer(const Question& question);

}  // namespace metafuse
