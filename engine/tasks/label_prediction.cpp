#include "engine/tasks/label_prediction.h"

#include <cmath>

#include "kernels/label_loss.h"
#include "kernels/matmul.h"

namespace metafuse {
namespace {

TargetScaling scaling_of(const DenseMatrix& numbers, const std::vector<int32_t>& items) {
  TargetScaling scaling;
  const auto count = static_cast<double>(std::max<size_t>(items.size(), 1));
  for (int32_t column = 0; column < numbers.columns; ++column) {
    double sum = 0;
    for (const int32_t item : items) sum += numbers.row(item)[column];
    double squares = 0;
    for (const int32_t item : items) squares += std::pow(numbers.row(item)[column] - sum / count, 2);
    scaling.means.push_back(sum / count);
    scaling.deviations.push_back(squares > 0 ? std::sqrt(squares / count) : 1);
  }
  return scaling;
}

void apply_softmax(std::span<float> logits) {
  const float largest = std::ranges::max(logits);
  float sum = 0;
  for (float& logit : logits) sum += logit = std::exp(logit - largest);
  for (float& logit : logits) logit /= sum;
}

}  // namespace

LabelHead::LabelHead(RunContext& run, const Model& model, int32_t type, const Labels& labels,
                     const NodeSplit& split)
    : backend_(run.backend), labels_(labels), parts_(labels.classes.size(), Part::none) {
  if (!model.gives_outputs()) {
    weights_.emplace(run.parameters, "classifier", model.embeddings(type).value.columns,
                     static_cast<int32_t>(labels.class_names.size()));
  }
  for (const int32_t item : split.train) parts_[item] = Part::train;
  for (const int32_t item : split.validation) parts_[item] = Part::validation;
  if (labels.kind == LabelKind::numbers) scaling = scaling_of(labels.values, split.train);
}

DenseMatrix LabelHead::predict(Matrix<const float> embeddings) const {
  MatrixBuffer<float> product;
  if (weights_) {
    product = {backend_, embeddings.rows, weights_->outputs};
    backend_.run(MatMul{
        .a = embeddings, .b = weights_->weight.value(), .bias = weights_->bias.value(), .out = product});
  }
  const Matrix<const float> outputs = weights_ ? product : embeddings;
  DenseMatrix predicted{static_cast<int32_t>(outputs.rows), outputs.columns, download(backend_, outputs)};
  for (int32_t item = 0; item < predicted.rows; ++item) {
    const std::span<float> row = predicted.row(item);
    if (labels_.kind == LabelKind::one_class) {
      apply_softmax(row);
      continue;
    }
    for (size_t c = 0; c < row.size(); ++c) {
      row[c] = labels_.kind == LabelKind::numbers
                   ? static_cast<float>(row[c] * scaling.deviations[c] + scaling.means[c])
                   : 1 / (1 + std::exp(-row[c]));
    }
  }
  return predicted;
}

LabelTask::LabelledPart::LabelledPart(const LabelHead& head, const std::vector<int32_t>& items, Part part,
                                      bool own_rows) {
  const Labels& all = head.labels_;
  const auto rows = static_cast<int32_t>(items.empty() && !own_rows ? all.classes.size() : items.size());
  std::vector<int32_t> shown(rows, kNoLabel);
  DenseMatrix values{rows, all.values.columns, std::vector<float>(int64_t{rows} * all.values.columns)};
  for (int32_t row = 0; row < rows; ++row) {
    const int32_t item = items.empty() ? row : items[row];
    if (head.parts_[item] != part) continue;
    ++count;
    shown[row] = all.classes[item];
    for (int32_t c = 0; c < values.columns; ++c) {
      const float value = all.values.row(item)[c];
      values.row(row)[c] =
          all.kind == LabelKind::numbers
              ? static_cast<float>((value - head.scaling.means[c]) / head.scaling.deviations[c])
              : value;
    }
  }
  if (own_rows) count = std::ranges::count(head.parts_, part);
  labels = {head.backend_, shown};
  targets = {head.backend_, rows, values.columns};
  upload(head.backend_, targets.view(), values.values);
}

LabelTask::LabelTask(const LabelHead& head, Activation embeddings, const std::vector<int32_t>& items,
                     bool own_rows)
    : backend_(head.backend_),
      kind_(head.labels_.kind),
      own_rows_(own_rows),
      outputs_(embeddings),
      training_(head, items, Part::train, own_rows),
      validation_(head, items, Part::validation, own_rows) {
  if (head.weights_) outputs_ = linear_.emplace(backend_, *head.weights_, embeddings).output();
}

void LabelTask::score(const LabelledPart& part, float* loss, Matrix<float> d_outputs) {
  if (linear_) linear_->forward();
  LabelLoss op{outputs_.value, part.labels, 1 / static_cast<float>(part.count), loss, d_outputs};
  if (kind_ != LabelKind::one_class) {
    op.kind = kind_ == LabelKind::numbers ? LabelLoss::Kind::squared : LabelLoss::Kind::logistic;
    op.targets = part.targets;
    op.scale /= static_cast<float>(op.targets.columns);
  }
  backend_.run(op);
}

void LabelTask::training_loss(float* loss) {
  const Stage stage(backend_, "training loss");
  score(training_, loss, outputs_.gradient);
  if (linear_) linear_->backward();
}

void LabelTask::validation_loss(float* loss) {
  const Stage stage(backend_, "validation loss");
  score(validation_, loss, {});
}

}  // namespace metafuse
