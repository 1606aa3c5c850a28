#include "engine/report/run_files.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "engine/io/npy.h"
#include "engine/report/csv_writer.h"
#include "engine/report/label_predictions.h"
#include "engine/report/summary.h"

namespace metafuse {
namespace {

using Json = nlohmann::ordered_json;

Json scores_as_json(const Scores& scores) {
  Json object = Json::object();
  for (const auto& [name, value] : scores) object[name] = value;
  return object;
}

/// A path need not be UTF-8, and must not cost the user a finished run.
std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Percent-encodes whatever could leave the folder or hide the file; distinct names stay distinct.
std::string file_stem(std::string_view name) {
  std::string stem;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    const bool unsafe = byte < ' ' || c == '/' || c == '\\' || c == '%' || (c == '.' && stem.empty());
    stem += unsafe ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return stem;
}

}  // namespace

void write_metrics(RunFolder& folder, const nlohmann::ordered_json& config, std::span<const Scores> runs) {
  const Summary summary = summarise(runs);
  Json metrics;
  metrics["config"] = config;
  metrics["directory"] = std::filesystem::current_path().string();
  if (const std::string data = config.value("data", ""); !data.empty()) {
    // Links are resolved only in the run's path, which `..` must climb; those to the data move with it.
    metrics["data_from_run"] = std::filesystem::absolute(data)
                                   .lexically_relative(std::filesystem::canonical(folder.path()))
                                   .string();
  }
  metrics["runs"] = Json::array();
  for (const Scores& run : runs) metrics["runs"].push_back(scores_as_json(run));
  metrics["mean"] = scores_as_json(summary.mean);
  metrics["std"] = scores_as_json(summary.deviation);
  folder.write(kMetricsFile, [&](std::ostream& out) { out << json_text(metrics, 2) << '\n'; });
}

void write_history(RunFolder& folder, std::span<const RunHistory> runs) {
  folder.write(kHistoryFile, [&](std::ostream& out) {
    write_csv_row(out, {"run", "seed", "epoch", "training_loss", "validation_loss"});
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const RunHistory& run = runs[index];
      for (std::size_t epoch = 0; epoch < run.training_loss.size(); ++epoch) {
        write_csv_row(out, {fmt::to_string(index + 1), fmt::to_string(run.seed), fmt::to_string(epoch + 1),
                            fmt::to_string(run.training_loss[epoch]),
                            epoch < run.validation_loss.size() && !std::isnan(run.validation_loss[epoch])
                                ? fmt::to_string(run.validation_loss[epoch])
                                : ""});
      }
    }
  });
}

void write_embeddings(RunFolder& folder, const NodeType& type, const DenseMatrix& embeddings) {
  const std::string stem = fmt::format("{}/{}", kEmbeddingsFolder, file_stem(type.name));
  folder.write(stem + kEmbeddingsEnding, [&](std::ostream& out) { write_npy(out, embeddings); });
  folder.write(stem + kIdsEnding, [&](std::ostream& out) {
    for (std::int32_t node = 0; node < embeddings.rows; ++node) out << type.id(node) << '\n';
  });
}

void write_untrained(RunFolder& folder, const NodeType& type, const DenseMatrix& vectors) {
  std::string ids;
  for (std::int32_t node = 0; node < vectors.rows; ++node) {
    const auto row = std::span(vectors.values).subspan(std::int64_t{node} * vectors.columns, vectors.columns);
    if (std::ranges::count(row, 0.0F) == vectors.columns) ids += type.id(node) + '\n';
  }
  if (ids.empty()) return;
  folder.write(fmt::format("{}/{}{}", kEmbeddingsFolder, file_stem(type.name), kUntrainedEnding),
               [&](std::ostream& out) { out << ids; });
}

void write_predictions(RunFolder& folder, const NodeType& type, const NodeSplit& split,
                       const DenseMatrix& predicted) {
  if (!type.labels) throw std::logic_error(type.name + " has no labels to predict");
  const Labels& labels = *type.labels;
  std::vector<std::string> parts(type.count, "none");
  for (const std::int32_t node : split.train) parts[node] = "train";
  for (const std::int32_t node : split.validation) parts[node] = "val";
  for (const std::int32_t node : split.test) parts[node] = "test";
  folder.write(kPredictionsFile, [&](std::ostream& out) {
    write_label_predictions(out, type, labels, predicted, "split", parts);
  });
}

}  // namespace metafuse
