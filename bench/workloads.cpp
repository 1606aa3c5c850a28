#include "bench/workloads.h"

#include "tests/reference/cases.h"

namespace metafuse::bench {
namespace {

using reference::HostCsr, reference::Trial;

constexpr int32_t kWidth = 64, kHidden = 128, kViews = 4, kMeanDegree = 25;
constexpr int64_t kWord = 4, kRowBytes = kWidth * kWord;
constexpr double kFill = 0.3;

int64_t bytes_of(const HostCsr& graph) { return 2 * kWord * graph.rows() + kWord * graph.edge_count(); }

/// The work of `sweeps` passes over a square graph, which read or write `matrices` of features in all.
Work sweeping(const HostCsr& graph, int64_t sweeps, int64_t flops_per_value, int64_t matrices) {
  return {graph.edge_count(), graph.edge_count() * kWidth * flops_per_value,
          sweeps * bytes_of(graph) + matrices * graph.rows() * kRowBytes};
}

Work attention(Trial& trial, const HostCsr& graph, bool training) {
  reference::AttentionCase{.subgraphs = {{graph, true}}, .width = kWidth, .training = training}.set_up(trial);
  // Backward reads the features, out and d_out, writes d_features, and takes two products per edge.
  return training ? sweeping(graph, 2, 6, 6) : sweeping(graph, 1, 2, 2);
}

Work aggregate(Trial& trial, const HostCsr& graph) {
  reference::AggregateCase{.graph = graph, .width = kWidth, .neighbour_scale = false}.set_up(trial);
  return sweeping(graph, 1, 1, 2);
}

Work max_pool(Trial& trial, const HostCsr& graph) {
  reference::MaxPoolCase{graph, kWidth}.set_up(trial);
  return sweeping(graph, 2, 1, 6);
}

Work sparse_matmul(Trial& trial, const HostCsr& graph) {
  reference::SparseMatMulCase{graph, kWidth}.set_up(trial);
  Work work = sweeping(graph, 1, 2, 2);
  work.bytes += kWord * graph.edge_count();
  return work;
}

Work transpose(Trial& trial, const HostCsr& graph) {
  reference::TransposeCase{graph}.set_up(trial);
  return sweeping(graph, 2, 0, 0);
}

/// Counts and lists the metapath there and back. Its edges are those of the result.
Work reach(Trial& trial, const HostCsr& relation, int32_t cap) {
  reference::ReachCase{.hops = {relation, transposed(relation)}, .cap = cap, .keep_start = true}.set_up(
      trial);
  const int64_t pairs = trial.last_output_size();
  return {pairs, 0, 2 * bytes_of(relation) + kWord * pairs};
}

struct GraphFamily {
  std::string name;
  std::function<HostCsr()> subgraph;
  std::function<HostCsr()> relation;  ///< Whose metapath there and back is of the same family.
};

std::vector<GraphFamily> families(int32_t nodes) {
  const auto side = static_cast<int32_t>(std::sqrt(1.0 * nodes * kMeanDegree / kFill));
  return {{"uniform", [=] { return reference::uniform_graph(nodes, nodes, kMeanDegree); },
           [=] { return reference::uniform_graph(nodes, nodes, 5); }},
          {"power_law", [=] { return reference::power_law_graph(nodes, nodes, kMeanDegree); },
           [=] { return reference::power_law_graph(2 * side, 2 * side, 3); }},
          {"near_dense", [=] { return reference::near_dense_graph(side, side, kFill); },
           [=] { return reference::uniform_graph(side, 20, 3); }}};
}

void add_graph_workloads(std::vector<Workload>& all, const GraphFamily& family) {
  const auto add = [&](const std::string& name, const std::function<HostCsr()>& graph, auto set_up,
                       bool in_epoch) {
    all.push_back({name + "/" + family.name, [=](Trial& trial) { return set_up(trial, graph()); }, in_epoch});
  };
  for (const bool training : {false, true}) {
    const auto set_up = [=](Trial& trial, const HostCsr& graph) { return attention(trial, graph, training); };
    add(training ? "attention_train" : "attention_evaluate", family.subgraph, set_up, true);
  }
  add("aggregate", family.subgraph, aggregate, true);
  add("max_pool_train", family.subgraph, max_pool, true);
  add("sparse_matmul", family.subgraph, sparse_matmul, true);
  add("transpose", family.subgraph, transpose, false);
  for (const int32_t cap : {0, 10}) {
    const auto set_up = [=](Trial& trial, const HostCsr& relation) { return reach(trial, relation, cap); };
    add(cap > 0 ? "reach_capped" : "reach", family.relation, set_up, false);
  }
}

void add_dense_workloads(std::vector<Workload>& all, int32_t nodes) {
  const auto add = [&](const char* name, auto shape, int64_t flops, int64_t bytes) {
    all.push_back({name, [=](Trial& trial) {
                     shape.set_up(trial);
                     return Work{0, flops, bytes};
                   }});
  };
  const int64_t values = int64_t{nodes} * kWidth;
  const int64_t matrix = values * kWord;
  const int64_t product = 2 * values * kHidden;
  const int64_t product_bytes = matrix + (nodes + kWidth) * kWord * kHidden;
  add("matmul", reference::MatMulCase{nodes, kHidden, kWidth, Transposed::none, true}, product,
      product_bytes);
  add("matmul_d_weight", reference::MatMulCase{kHidden, nodes, kWidth, Transposed::a}, product,
      product_bytes);
  add("matmul_d_input", reference::MatMulCase{nodes, kWidth, kHidden, Transposed::b}, product, product_bytes);
  add("sum_rows", reference::SumRowsCase{nodes, kWidth}, values, matrix);
  add("dropout", reference::DropoutCase{nodes, kWidth, 0.6F}, values, 2 * matrix);

  // The views have `nodes` rows between them.
  const int32_t each = nodes / kViews;
  const int64_t mixed = matrix / kViews;
  add("score_views_evaluate", reference::ScoreViewsCase{kViews, each, kWidth, kHidden, false}, product,
      matrix);
  add("score_views_train", reference::ScoreViewsCase{kViews, each, kWidth, kHidden}, 3 * product,
      3 * matrix + mixed);
  add("mix_views_train", reference::MixViewsCase{kViews, each, kWidth}, 4 * values, 2 * (matrix + mixed));

  constexpr int32_t kClasses = 4;
  add("cross_entropy", reference::CrossEntropyCase{nodes, kClasses}, 0, nodes * kWord * (2 * kClasses + 1));
  add("adam", reference::AdamCase{values, 9, 0.001F}, 0, 7 * matrix);
}

}  // namespace

std::vector<Workload> workloads(int32_t nodes) {
  std::vector<Workload> all;
  for (const GraphFamily& family : families(nodes)) add_graph_workloads(all, family);
  add_dense_workloads(all, nodes);
  return all;
}

}  // namespace metafuse::bench
