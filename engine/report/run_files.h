// The files of a run's folder. Write them in any order, then call RunFolder::finish().
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "engine/eval/scores.h"
#include "engine/graph/graph.h"
#include "engine/graph/node_split.h"
#include "engine/report/run_folder.h"

namespace metafuse {

/// metrics.json
void write_metrics(RunFolder& folder, const nlohmann::ordered_json& config, std::span<const Scores> runs);

struct RunHistory {
  std::uint64_t seed = 0;
  std::vector<float> training_loss;  ///< One per epoch.
  std::vector<float>
      validation_loss;  ///< As many, with NaN between validations, or empty for a run without validation.
};

/// history.csv; runs and epochs count from 1.
void write_history(RunFolder& folder, std::span<const RunHistory> runs);

/// embeddings/<type>.npy and embeddings/<type>.ids.txt, with a row for every node of the type.
void write_embeddings(RunFolder& folder, const NodeType& type, const DenseMatrix& embeddings);

/// embeddings/<type>.untrained.txt: the ids of the nodes whose `vectors` are all zero, if there are any.
void write_untrained(RunFolder& folder, const NodeType& type, const DenseMatrix& vectors);

/// predictions.csv. For every node of the labelled type: its part of the split, its label and the prediction.
void write_predictions(RunFolder& folder, const NodeType& type, const NodeSplit& split,
                       const DenseMatrix& predicted);

}  // namespace metafuse
