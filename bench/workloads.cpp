#include "bench/workloads.h"

#include "tests/reference/cases.h"
#include "tests/reference/instance_cases.h"
#include "tests/reference/link_cases.h"
#include "tests/reference/relation_cases.h"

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

Work attention(Trial& trial, const HostCsr& graph, bool training, bool tiled = false) {
  reference::AttentionCase{
      .subgraphs = {{graph, true}}, .width = kWidth, .training = training, .layout = {.tiled = tiled}}
      .set_up(trial);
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

Work pair_loss(Trial& trial, const HostCsr& graph, bool training) {
  reference::PairLossCase{.pairs = graph, .width = kWidth, .gradient = training}.set_up(trial);
  return training ? sweeping(graph, 2, 6, 4) : sweeping(graph, 1, 2, 2);
}

/// Its edges are the negatives, about one for each of the graph's.
Work draw_negatives(Trial& trial, const HostCsr& graph) {
  reference::NegativesCase{graph}.set_up(trial);
  return {trial.last_output_size(), 0, 2 * bytes_of(graph)};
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
  for (const bool training : {false, true}) {
    const auto set_up = [=](Trial& trial, const HostCsr& graph) { return pair_loss(trial, graph, training); };
    add(training ? "pair_loss_train" : "pair_loss_evaluate", family.subgraph, set_up, true);
  }
  add("draw_negatives", family.subgraph, draw_negatives, true);
  add("transpose", family.subgraph, transpose, false);
  for (const int32_t cap : {0, 10}) {
    const auto set_up = [=](Trial& trial, const HostCsr& relation) { return reach(trial, relation, cap); };
    add(cap > 0 ? "reach_capped" : "reach", family.relation, set_up, false);
  }
}

/// One graph both ways, whose tiles are nine tenths full.
void add_tile_workloads(std::vector<Workload>& all, int32_t nodes) {
  constexpr double kTileFill = 0.9;
  const auto side = static_cast<int32_t>(std::sqrt(1.0 * nodes * kMeanDegree / kFill));
  for (const bool tiled : {false, true}) {
    all.push_back(
        {tiled ? "attention_train/alike_in_tiles" : "attention_train/alike_in_rows", [=](Trial& trial) {
           return attention(trial, reference::near_dense_graph(side, side, kTileFill), true, tiled);
         }});
  }
}

/// Their edges are tokens.
void add_walk_workloads(std::vector<Workload>& all, int32_t nodes) {
  constexpr int32_t kLength = 100;
  const auto walks = static_cast<int32_t>(ceil_div(nodes, 4 * kLength));  // A batch of training.
  const int64_t tokens = int64_t{walks} * kLength;
  const auto draw_walks = [=](Trial& trial) {
    const HostCsr graph = transposed(reference::uniform_graph(nodes, nodes, kMeanDegree));  // No dead ends.
    reference::WalksCase{{{graph}}, walks, kLength, 0, false}.set_up(trial);
    return Work{tokens, 0, 2 * kWord * tokens};
  };
  all.push_back({"draw_walks", draw_walks, false});
  for (const int32_t hub_percent : {0, 50}) {
    const auto skip_gram = [=](Trial& trial) {
      reference::SkipGramCase{nodes, kWidth, walks, kLength, hub_percent, false}.set_up(trial);
      // A token has six contexts on average and five negatives, with a score and two gradients for each.
      constexpr int64_t kPairs = 11;
      const auto rows_named = [&](int64_t uses) {
        return static_cast<int64_t>(
            -nodes * std::expm1(static_cast<double>(uses) * (hub_percent - 100) / 100 / nodes));
      };
      const int64_t rows = rows_named(tokens) + rows_named(tokens * (1 + SkipGram::kNegatives));
      return Work{tokens, tokens * kPairs * 6 * kWidth, kWord * tokens + 2 * rows * kRowBytes};
    };
    all.push_back({hub_percent > 0 ? "skip_gram_hub" : "skip_gram", skip_gram, false});
  }
}

/// Their edges are instances of three rows, up to MAGNN's 100 a target.
void add_instance_workloads(std::vector<Workload>& all, int32_t nodes) {
  constexpr int32_t kHeads = 8;
  constexpr int32_t kMeanInstances = 50;
  const auto targets = static_cast<int32_t>(ceil_div(nodes, kHeads));
  for (const bool training : {false, true}) {
    const auto set_up = [=](Trial& trial) {
      const HostCsr ends = reference::uniform_graph(targets, targets, kMeanInstances);
      reference::InstanceCase{.ends = ends, .width = kWidth, .heads = kHeads, .training = training}.set_up(
          trial);
      const int64_t passes = training ? 3 : 1;
      return Work{ends.edge_count(), passes * 2 * ends.edge_count() * kHeads * kWidth,
                  passes * (4 * bytes_of(ends) + targets * (2 + kHeads) * kRowBytes)};
    };
    all.push_back({training ? "instance_attention_train" : "instance_attention_evaluate", set_up});
  }
  all.push_back({"rotate_train", [=](Trial& trial) {
                   reference::RotateCase{nodes, kWidth}.set_up(trial);
                   return Work{0, int64_t{8} * nodes * kWidth, 5 * kRowBytes * nodes};
                 }});
}

/// Its edges are answers. One edge in `answer_every` is one, and the others are excluded.
Work rank_answers(Trial& trial, int32_t candidates, int32_t width, int32_t answer_every) {
  constexpr int32_t kQueries = 2048;
  const int32_t queries = std::min(kQueries, candidates);
  const HostCsr listed = reference::uniform_graph(queries, candidates, kMeanDegree);
  reference::RankCase{.listed = listed, .answer_every = answer_every, .width = width, .different_queries = 8}
      .set_up(trial);
  return {trial.last_output_size() / 2, int64_t{2} * queries * candidates * width,
          bytes_of(listed) + kWord * width * (queries + candidates)};
}

/// With the backward pass. Its edges are pairs.
Work typed_matmul(Trial& trial, const reference::TypedMatMulCase& shape) {
  shape.set_up(trial);
  const int64_t pairs = shape.pairs.edge_count();
  const int64_t weight = int64_t{shape.blocks} * shape.in_depth * shape.out_depth;
  const int64_t rows = pairs * shape.out_depth + int64_t{shape.pairs.columns} * shape.in_depth;
  return {pairs, 6 * pairs * weight, 2 * kWord * (rows * shape.blocks + shape.pairs.rows() * weight)};
}

/// 20,000 nodes give about the shapes of a step on FB15k-237.
void add_relation_workloads(std::vector<Workload>& all, int32_t nodes) {
  constexpr int32_t kRelations = 237;
  constexpr int32_t kBlocks = 100;
  constexpr int32_t kDepth = 5;
  constexpr int32_t kWide = kBlocks * kDepth;
  constexpr int32_t kCorruptions = 10;
  const int32_t entities = nodes / 4 * 3;
  const int32_t triples = 2 * entities;
  const auto add_product = [&](const char* name, int32_t relations, int32_t draws, int32_t blocks,
                               int32_t in_depth, int32_t out_depth) {
    all.push_back({std::string("typed_matmul_train/") + name, [=](Trial& trial) {
                     const HostCsr pairs =
                         reference::power_law_graph(relations, entities, draws / relations + 1);
                     return typed_matmul(trial, {pairs, blocks, in_depth, out_depth});
                   }});
  };
  add_product("blocks", 2 * kRelations, 3 * entities, kBlocks, kDepth, kDepth);
  add_product("bases", 90, 2 * nodes, 16, 30, 1);
  add_product("full_16", 90, 2 * nodes, 1, 16, 16);
  add_product("full_64", 8, 5 * nodes, 1, kWidth, kWidth);
  all.push_back({"sample_triples", [=](Trial& trial) {
                   reference::SampleCase{{0, entities}, kRelations,  9 * triples,
                                         triples,       triples / 2, kCorruptions}
                       .set_up(trial);
                   return Work{triples, 0, kWord * (triples * (9 + kCorruptions) + 2 * entities)};
                 }});
  all.push_back({"plan_messages", [=](Trial& trial) {
                   reference::PlanCase{reference::skewed_triples(triples, entities, 2 * kRelations, entities),
                                       entities, 2 * kRelations, entities}
                       .set_up(trial);
                   return Work{triples, 0, kWord * (12 * triples + 4 * entities)};
                 }});
  all.push_back({"triple_loss", [=](Trial& trial) {
                   reference::TripleLossCase{
                       reference::skewed_triples(triples, entities, kRelations, entities), entities,
                       kRelations, kWide, kCorruptions}
                       .set_up(trial);
                   const int64_t scored = int64_t{triples} * (1 + kCorruptions);
                   return Work{scored, 6 * scored * kWide, kWord * (scored + int64_t{2} * entities * kWide)};
                 }});
  all.push_back(
      {"rank_answers/64", [=](Trial& trial) { return rank_answers(trial, entities, kWidth, 5); }, false});
  all.push_back(
      {"rank_answers/500", [=](Trial& trial) { return rank_answers(trial, entities, kWide, 15); }, false});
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
  add("cross_entropy", reference::LabelLossCase{nodes, kClasses}, 0, nodes * kWord * (2 * kClasses + 1));
  add("adam", reference::AdamCase{values, 9, 0.001F}, 0, 7 * matrix);
}

}  // namespace

std::vector<Workload> workloads(int32_t nodes) {
  std::vector<Workload> all;
  for (const GraphFamily& family : families(nodes)) add_graph_workloads(all, family);
  add_tile_workloads(all, nodes);
  add_dense_workloads(all, nodes);
  add_instance_workloads(all, nodes);
  add_walk_workloads(all, nodes);
  add_relation_workloads(all, nodes);
  return all;
}

}  // namespace metafuse::bench
