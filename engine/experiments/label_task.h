// What the programs that predict labels, of nodes or of graphs, have in common.
#pragma once

#include <map>

#include "engine/tasks/label_prediction.h"

namespace metafuse {

/// Throws InputError if there is nothing to learn.
void check_learnable(const std::string& graph_name, const std::string& items_name, const Labels& labels);

/// Such as "in 3 classes".
std::string labels_in_words(const Labels& labels);

/// What a model file says of the labels.
std::map<std::string, std::string> label_metadata(const std::string& task, const std::string& target,
                                                  const Labels& labels, const LabelHead& head);

}  // namespace metafuse
