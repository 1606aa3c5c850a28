#include "engine/tasks/node_classification.h"

#include <cmath>

#include "kernels/label_loss.h"

namespace metafuse {

NodeClassification::LabelledPart::LabelledPart(Backend& backend, const Labels& all,
                                               const std::vector<int32_t>& nodes)
    : count(static_cast<float>(nodes.size())) {
  std::vector<int32_t> shown(all.classes.size(), kNoLabel);
  for (const int32_t node : nodes) shown[node] = all.classes[node];
  labels = Buffer<int32_t>(backend, shown);
}

NodeClassification::NodeClassification(RunContext& run, Activation embeddings, const Labels& labels,
                                       const NodeSplit& split)
    : backend_(run.backend),
      classifier_(run, "classifier", embeddings, static_cast<int32_t>(labels.class_names.size())),
      training_(run.backend, labels, split.train),
      validation_(run.backend, labels, split.validation) {}

void NodeClassification::training_loss(float* loss) {
  const Stage stage(backend_, "training loss");
  const Activation logits = classifier_.output();
  classifier_.forward();
  backend_.run(LabelLoss{logits.value, training_.labels, 1 / training_.count, loss, logits.gradient});
  classifier_.backward();
}

void NodeClassification::validation_loss(float* loss) {
  const Stage stage(backend_, "validation loss");
  classifier_.forward();
  backend_.run(LabelLoss{classifier_.output().value, validation_.labels, 1 / validation_.count, loss});
}

ClassPredictions NodeClassification::predict() {
  classifier_.forward();
  const Matrix<float> shape = classifier_.output().value;
  const std::vector<float> all_logits = download(backend_, shape);
  ClassPredictions predictions;
  for (int64_t node = 0; node < shape.rows; ++node) {
    const std::span<const float> logits(&all_logits[node * shape.columns], shape.columns);
    const auto largest = std::ranges::max_element(logits);
    float sum = 0;
    for (const float logit : logits) sum += std::exp(logit - *largest);
    predictions.classes.push_back(static_cast<int32_t>(largest - logits.begin()));
    predictions.probabilities.push_back(1 / sum);
  }
  return predictions;
}

}  // namespace metafuse
