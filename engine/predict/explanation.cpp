// HMSG keeps nothing for each edge, so one node's attention is computed again here, as kernels/attention.h
// defines it.
#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <ranges>

#include "engine/io/cell_splitter.h"
#include "engine/io/messages.h"
#include "engine/models/restored.h"
#include "engine/predict/answers.h"
#include "engine/predict/node_finder.h"
#include "engine/report/csv_writer.h"
#include "kernels/gather_rows.h"
#include "kernels/math/constants.h"

namespace metafuse {
namespace {

class Explanation {
 public:
  Explanation(Predictor& predictor, const Question& question)
      : backend_(predictor.backend()),
        model_(predictor.model()),
        graph_(predictor.device_graph()),
        heads_(model_.settings.heads),
        most_(question.top_k > 0 ? question.top_k : kDefaultTopK) {
    const std::string_view id = trimmed(question.explain);
    type_ = type_with_id(predictor, question.type, id);
    node_ =
        predictor.data().messages.numbers[type_][NodeFinder(*predictor.embedded().at(type_).items).node(id)];
  }

  void write(std::ostream& out) {
    std::vector<std::string> header{"metapath", "metapath_weight", "rank", "neighbour", "count", "weight"};
    for (int32_t head = 1; head <= heads_; ++head) header.push_back(fmt::format("head_{}", head));
    write_csv_cells(out, header);
    std::multimap<float, std::function<void()>, std::greater<>> views;
    std::map<int32_t, std::vector<const Subgraph*>> subgraphs;
    for (size_t index = 0; index < model_.metapath_weights.size(); ++index) {
      const Subgraph& subgraph =
          graph_.subgraph(parse_metapath(graph_.host(), model_.settings.metapaths[index]));
      subgraphs[subgraph.metapath.target()].push_back(&subgraph);
      const float share = model_.metapath_weights[index];
      if (subgraph.metapath.target() == type_)
        views.emplace(share, [&, share] { write_metapath(out, subgraph.metapath, share); });
    }
    for (auto share = model_.diffused_weights.begin(); const auto& [type, own] : subgraphs) {
      for (const DiffusedView& view : diffused_views_of(graph_, model_.settings, type, own)) {
        if (type == type_) views.emplace(*share, [&, view, share] { write_diffused(out, view, *share); });
        ++share;
      }
    }
    for (const auto& [share, write_view] : views) write_view();
  }

 private:
  /// For each head.
  using HeadWeights = std::vector<double>;

  /// Without --type, the only embedded type that has this id.
  static int32_t type_with_id(const Predictor& predictor, const std::string& name, std::string_view id) {
    std::vector<int32_t> types;
    for (const auto& [type, embedded] : predictor.embedded()) {
      if (NodeFinder(*embedded.items).find(id)) types.push_back(type);
    }
    if (name.empty() && types.size() <= 1)
      return types.empty() ? predictor.embedded().begin()->first : types[0];
    return embedded_type(predictor, name, "--type");
  }

  MatrixBuffer<float> on_device(const std::string& name) const {
    const auto saved = model_.weights.find(name);
    if (saved == model_.weights.end()) return {backend_, 0, model_.settings.dim};  // There are no features.
    MatrixBuffer<float> matrix(backend_, saved->second.rows, saved->second.columns);
    upload(backend_, matrix.view(), saved->second.values);
    return matrix;
  }

  DenseMatrix projected(const Metapath& metapath, const std::vector<int32_t>& nodes) const {
    const int32_t type = metapath.source();
    const std::string name = projection_name(graph_.host(), model_.settings, metapath);
    const NodeType& all = graph_.host().node_types[type];
    const int32_t width = model_.settings.dim;
    const MatrixBuffer<float> rows(backend_, all.count, width);
    const MatrixBuffer<float> weight = on_device(name + ".weight");
    const MatrixBuffer<float> bias = on_device(name + ".bias");
    graph_.features(type).multiply(weight, bias, rows);
    const MatrixBuffer<float> picked(backend_, std::ssize(nodes), width);
    const Buffer<int32_t> list(backend_, nodes);
    backend_.run(GatherRows{rows, list, picked});
    return {static_cast<int32_t>(nodes.size()), width, download(backend_, picked.view())};
  }

  std::vector<int32_t> neighbours_on(const Metapath& metapath) const {
    const Csr& edges = graph_.subgraph(metapath).by_target.view();
    const std::vector<int64_t> span = download(backend_, View<const int64_t>{edges.offsets + node_, 2});
    return download(backend_, edges.neighbours.slice(span[0], span[1] - span[0]));
  }

  void add_scores(const std::string& vector, std::span<const float> row, HeadWeights& scores) const {
    const std::vector<float>& values = model_.weights.at(vector).values;
    for (size_t c = 0; c < row.size(); ++c) scores[c % heads_] += double{values[c]} * row[c];
  }

  std::vector<HeadWeights> attention(const Metapath& metapath, std::vector<int32_t> nodes) const {
    const std::string name = "attention." + metapath.name;
    const auto count = static_cast<int32_t>(nodes.size());
    const bool within_type = metapath.source() == type_;
    if (within_type) nodes.push_back(node_);
    const DenseMatrix rows = projected(metapath, nodes);
    HeadWeights own(heads_);
    if (within_type) add_scores(name + ".target", rows.row(count), own);
    std::vector<HeadWeights> weights(count, own);
    for (int32_t row = 0; row < count; ++row) add_scores(name + ".source", rows.row(row), weights[row]);
    for (int32_t head = 0; head < heads_; ++head) {
      double largest = -INFINITY;
      for (HeadWeights& scores : weights) {
        if (scores[head] < 0) scores[head] *= kLeakySlope;
        largest = std::max(largest, scores[head]);
      }
      double sum = 0;
      for (HeadWeights& scores : weights) sum += scores[head] = std::exp(scores[head] - largest);
      for (HeadWeights& scores : weights) scores[head] /= sum;
    }
    return weights;
  }

  /// Empty lists where a maximum is taken, which gives no neighbour a weight.
  std::vector<HeadWeights> weights_of(const Metapath& metapath, const std::vector<int32_t>& nodes) const {
    if (nodes.empty()) return {};
    const std::string& aggregator = model_.settings.aggregator;
    if (metapath.source() == type_ || aggregator == "attention") return attention(metapath, nodes);
    if (aggregator == "mean")
      return {nodes.size(), HeadWeights(heads_, 1 / static_cast<double>(nodes.size()))};
    note(fmt::format("{} takes a maximum over its neighbours, so they have no weights", metapath.name));
    return std::vector<HeadWeights>(nodes.size());
  }

  double mean_of(const HeadWeights& weights) const {
    return std::accumulate(weights.begin(), weights.end(), 0.0) / heads_;
  }

  void write_metapath(std::ostream& out, const Metapath& metapath, float share) const {
    const std::vector<int32_t> nodes = neighbours_on(metapath);
    write_neighbours(out, metapath.name, share, metapath.source(), nodes, weights_of(metapath, nodes));
  }

  /// Where a random walk from the node ends, which is how much of each node's row reaches it.
  void write_diffused(std::ostream& out, const DiffusedView& view, float share) const {
    std::map<int32_t, double> reached{{node_, 1}};
    for (int32_t step = 0; step < view.steps; ++step) {
      std::map<int32_t, double> after;
      for (const Metapath& metapath : view.metapaths) {
        std::map<int32_t, double> here = reached;
        for (const Hop hop : metapath.hops) here = spread(adjacency(graph_.host(), hop), here);
        for (const auto& [node, weight] : here)
          after[node] += weight / static_cast<double>(view.metapaths.size());
      }
      reached = std::move(after);
    }
    std::vector<HeadWeights> weights;
    weights.reserve(reached.size());
    for (const auto& [node, weight] : reached) weights.emplace_back(heads_, weight);
    write_neighbours(out, view.name, share, type_,
                     reached | std::views::keys | std::ranges::to<std::vector>(), weights);
  }

  static std::map<int32_t, double> spread(const SparseMatrix& edges,
                                          const std::map<int32_t, double>& weights) {
    std::map<int32_t, double> next;
    for (const auto& [node, weight] : weights) {
      for (int64_t edge = edges.offsets[node]; edge < edges.offsets[node + 1]; ++edge)
        next[edges.indices[edge]] +=
            weight / static_cast<double>(edges.offsets[node + 1] - edges.offsets[node]);
    }
    return next;
  }

  void write_neighbours(std::ostream& out, const std::string& view, float share, int32_t type,
                        const std::vector<int32_t>& nodes, const std::vector<HeadWeights>& weights) const {
    const auto write_row = [&](const std::string& rank, const std::string& id, int64_t count,
                               const HeadWeights& own) {
      std::vector<std::string> cells{view, fmt::to_string(share), rank, id, fmt::to_string(count)};
      const size_t width = cells.size() + 1 + heads_;
      if (!own.empty()) cells.push_back(fmt::to_string(static_cast<float>(mean_of(own))));
      for (const double weight : own) cells.push_back(fmt::to_string(static_cast<float>(weight)));
      cells.resize(width);
      write_csv_cells(out, cells);
    };
    std::vector<int32_t> order(nodes.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](int32_t row) { return mean_of(weights[row]); });
    HeadWeights rest;
    for (int32_t rank = 0; rank < std::ssize(order); ++rank) {
      const HeadWeights& own = weights[order[rank]];
      if (rank < most_) {
        write_row(fmt::to_string(rank + 1), graph_.host().node_types[type].id(nodes[order[rank]]), 1, own);
        continue;
      }
      rest.resize(own.size());
      std::ranges::transform(rest, own, rest.begin(), std::plus());
    }
    if (nodes.empty() || std::ssize(nodes) > most_)
      write_row("", "", std::max<int64_t>(std::ssize(nodes) - most_, 0), rest);
  }

  Backend& backend_;
  const SavedModel& model_;
  DeviceGraph& graph_;
  int32_t heads_, most_;
  int32_t type_ = 0, node_ = 0;  ///< In the messages' graph.
};

}  // namespace

void write_explanation(std::ostream& out, Predictor& predictor, const Question& question) {
  Explanation(predictor, question).write(out);
}

}  // namespace metafuse
