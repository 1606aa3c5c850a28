#include "engine/experiments/label_task.h"

#include <nlohmann/json.hpp>

#include "engine/error.h"

namespace metafuse {

void check_learnable(const std::string& graph_name, const std::string& items_name, const Labels& labels) {
  if (labels.class_names.size() < (labels.kind == LabelKind::one_class ? 2 : 1))
    throw InputError("{}: the labels of {} have fewer than two classes, so there is nothing to learn",
                     graph_name, items_name);
}

std::string labels_in_words(const Labels& labels) {
  const size_t count = labels.class_names.size();
  if (labels.kind == LabelKind::numbers)
    return fmt::format("with {} number{} each", count, count == 1 ? "" : "s");
  return fmt::format("in {}{} classes", labels.kind == LabelKind::one_class ? "" : "any of ", count);
}

std::map<std::string, std::string> label_metadata(const std::string& task, const std::string& target,
                                                  const Labels& labels, const LabelHead& head) {
  std::map<std::string, std::string> metadata{
      {"task", task}, {"target", target}, {"classes", nlohmann::json(labels.class_names).dump()}};
  if (labels.kind == LabelKind::several_classes) metadata["labels"] = "multilabel";
  if (labels.kind == LabelKind::numbers) {
    metadata["labels"] = "regression";
    metadata["target_scaling"] =
        nlohmann::json{{"means", head.scaling.means}, {"deviations", head.scaling.deviations}}.dump();
  }
  return metadata;
}

}  // namespace metafuse
