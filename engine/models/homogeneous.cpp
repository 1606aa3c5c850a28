// GCN (Kipf and Welling) and GAT (Veličković et al.): layers over one graph whose nodes are all alike. For
// labels that is one metapath's subgraph, and for links the whole graph with its types ignored.
#include <deque>
#include <ranges>

#include "engine/layers/graph_convolution.h"
#include "engine/layers/linear.h"
#include "engine/layers/neighbour_attention.h"
#include "engine/layers/projection.h"
#include "engine/models/chosen_metapaths.h"
#include "engine/models/supplied_features.h"

namespace metafuse {
namespace {

struct PlainGraph {
  Subgraph edges;                   ///< Every node is among its own neighbours.
  std::map<int32_t, int32_t> rows;  ///< Each node type's first.
};

/// `pattern` holds the rows of this rank.
Subgraph with_every_loop(Backend& backend, Metapath name, const Csr& pattern, const RowShare& share,
                         bool is_symmetric) {
  SparseMatrix looped{pattern.rows, pattern.columns};
  looped.indices.reserve(pattern.offsets[pattern.rows] - pattern.offsets[0] + pattern.rows);
  for (int32_t row = 0; row < pattern.rows; ++row) {
    std::ranges::set_union(std::span(pattern.neighbours.data + pattern.offsets[row], pattern.degree(row)),
                           std::array{share.first() + row}, std::back_inserter(looped.indices));
    looped.offsets.push_back(std::ssize(looped.indices));
  }
  Subgraph edges{.metapath = std::move(name), .by_target = {backend, looped}, .share = share};
  if (!is_symmetric || share.is_split()) edges.by_source = edges.by_target.transposed(backend);
  return edges;
}

PlainGraph one_metapath(const ModelRequest& request) {
  Backend& backend = request.run.backend;
  const int32_t type = request.types.front();
  const std::vector<const Subgraph*> subgraphs = chosen_subgraphs(request, type, true, false);
  const auto names = subgraphs |
                     std::views::transform([](const Subgraph* subgraph) { return subgraph->metapath.name; }) |
                     std::ranges::to<std::vector>();
  const Subgraph& chosen = *subgraphs[request.choose(names)];
  const Csr& edges = chosen.by_target.view();
  const auto offsets = download(backend, View<const int64_t>{edges.offsets, edges.rows + 1});
  const auto ids = download(backend, edges.neighbours);
  const Csr on_host{edges.rows, edges.columns, offsets.data(), {ids.data(), std::ssize(ids)}};
  PlainGraph graph{with_every_loop(backend, chosen.metapath, on_host, chosen.share, !chosen.by_source),
                   {{type, 0}}};
  if (request.settings.model == "gat") graph.edges.add_tiles(backend);
  return graph;
}

PlainGraph whole_graph(const ModelRequest& request) {
  if (!request.settings.metapaths.empty())
    throw InputError("--metapaths: on links, --model {} takes the whole graph; drop the flag",
                     request.settings.model);
  const Graph& host = request.graph.host();
  const SparseMatrix all = untyped_adjacency(host);
  std::vector<int64_t> degrees(all.rows);
  for (int32_t row = 0; row < all.rows; ++row) degrees[row] = all.offsets[row + 1] - all.offsets[row];
  const RowShare share = request.run.ranks.by_edges(degrees);
  const Csr own{
      share.count(), all.columns, &all.offsets[share.first()], {all.indices.data(), std::ssize(all.indices)}};
  PlainGraph graph{with_every_loop(request.run.backend, {"", {0, 0}}, own, share, true)};
  for (int32_t first = 0; const auto [type, nodes] : std::views::enumerate(host.node_types))
    graph.rows[static_cast<int32_t>(type)] = std::exchange(first, first + nodes.count);
  return graph;
}

class Homogeneous final : public Model {
 public:
  Homogeneous(const ModelRequest& request, PlainGraph graph)
      : host_(request.graph.host()),
        ranks_(request.run.ranks),
        graph_(std::move(graph)),
        projected_(new_rows(request)) {
    const Settings& settings = request.settings;
    const auto dropout = static_cast<float>(settings.dropout);
    for (const auto [type, first] : graph_.rows) {
      projections_.emplace_back(request.run, "projection." + host_.node_types[type].name,
                                request.graph.features(type), rows_of(projected_.view(), type));
    }
    for (int32_t index = 0; index < settings.layers; ++index) {
      const std::string name = fmt::format("layer{}", index + 1);
      Activation input = index == 0 ? projected_.view() : layers_.back().out.view();
      Layer& layer = layers_.emplace_back(new_rows(request));
      if (index > 0) input = layer.linear.emplace(request.run, name, input, settings.dim).output();
      const Neighbourhood neighbourhood{&graph_.edges, input, graph_.edges.share.own(layer.out.view())};
      if (settings.model == "gat") {
        layer.attention.emplace(request.run, settings.heads, dropout).add(neighbourhood, name);
      } else {
        layer.convolution.emplace(request.run, neighbourhood, dropout, index + 1 < settings.layers);
      }
    }
  }

  void refresh() override {
    for (Projection& projection : projections_) projection.forward();
  }

  void forward(Mode mode) override {
    for (Layer& layer : layers_) {
      if (layer.linear) layer.linear->forward();
      if (layer.attention) layer.attention->forward(mode);
      if (layer.convolution) layer.convolution->forward(mode);
      ranks_.gather(layer.out.view().value, graph_.edges.share);
    }
  }

  void backward() override {
    for (Layer& layer : layers_ | std::views::reverse) {
      ranks_.scatter_sums(layer.out.view().gradient, graph_.edges.share);
      if (layer.convolution) layer.convolution->backward();
      if (layer.attention) layer.attention->backward();
      if (layer.linear) layer.linear->backward();
    }
    for (Projection& projection : projections_) projection.backward();
  }

  /// No task assigns the gradients of the other types' rows, which stay zero.
  Activation embeddings(int32_t type) const override { return rows_of(layers_.back().out.view(), type); }

  std::vector<MetapathShare> metapath_shares() const override {
    if (graph_.edges.metapath.name.empty()) return {};
    return {{graph_.edges.metapath.name, 1}};
  }

 private:
  struct Layer {
    ActivationBuffer out;
    std::optional<Linear> linear;  ///< The first layer has the projections instead.
    std::optional<NeighbourAttention> attention;
    std::optional<GraphConvolution> convolution;
  };

  ActivationBuffer new_rows(const ModelRequest& request) const {
    return {request.run.backend, graph_.edges.share.all(), request.settings.dim};
  }
  Activation rows_of(Activation all, int32_t type) const {
    return all.slice(graph_.rows.at(type), host_.node_types[type].count);
  }

  const Graph& host_;
  const Ranks& ranks_;
  PlainGraph graph_;
  ActivationBuffer projected_;
  std::vector<Projection> projections_;
  std::deque<Layer> layers_;
};

}  // namespace

std::unique_ptr<Model> make_homogeneous(const ModelRequest& request) {
  if (request.settings.model == "gat") check_heads(request.settings);
  PlainGraph graph =
      request.settings.predicts == Predicts::links ? whole_graph(request) : one_metapath(request);
  const auto types = graph.rows | std::views::keys | std::ranges::to<std::set>();
  if (std::ranges::none_of(types, [&](int32_t type) { return has_own_features(request, type); })) {
    request.warn("these nodes have no features, so DeepWalk supplies them");
    supply_features(request, types);
  }
  return std::make_unique<Homogeneous>(request, std::move(graph));
}

}  // namespace metafuse
