#include "engine/models/chosen_metapaths.h"

#include "engine/inspect/metapath_choice.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

std::vector<Metapath> pick_and_announce(const ModelRequest& request, int32_t type, ChoiceLimits limits) {
  const Graph& graph = request.graph.host();
  const Settings& settings = request.settings;
  if (settings.predicts == Predicts::links) limits.link = settings.link.empty() ? graph.link : settings.link;
  MetapathSurvey survey(graph, type, request.labelled.train,
                        {.max_neighbours = settings.max_neighbours, .seed = request.run.seed});
  MetapathChoice choice = choose_metapaths(survey, limits);
  if (choice.metapaths.empty() && !choice.left_out.empty()) {
    throw InputError("no metapath for {} fits in the memory limit; {}", graph.node_types[type].name,
                     choice.left_out[0]);
  }
  for (const std::string& line : choice.left_out) request.warn(line);
  std::vector<std::string> names(choice.metapaths.size());
  std::ranges::transform(choice.metapaths, names.begin(), &Metapath::name);
  if (!names.empty()) {
    request.notify(fmt::format("no metapath for {} was given, so these are used: {}; inspect_graph shows why",
                               graph.node_types[type].name, listed(names)));
  }
  return std::move(choice.metapaths);
}

}  // namespace

// A manifest may list metapaths for other tasks too. One on the command line is meant for this task.
std::vector<Metapath> given_metapaths(const ModelRequest& request, int32_t type) {
  const Graph& graph = request.graph.host();
  const bool from_flag = !request.settings.metapaths.empty();
  std::vector<Metapath> metapaths;
  for (const std::string& spelling : from_flag ? request.settings.metapaths : graph.metapaths) {
    Metapath metapath = parse_metapath(graph, spelling);
    if (from_flag && !std::ranges::contains(request.types, metapath.target())) {
      throw InputError(
          "--metapaths: {} starts at {}, which this task does not embed; a metapath's first type is the one "
          "that it describes, so start it at {}",
          spelling, graph.node_types[metapath.target()].name, graph.node_types[type].name);
    }
    if (metapath.target() == type && !std::ranges::contains(metapaths, metapath.name, &Metapath::name)) {
      metapaths.push_back(std::move(metapath));
    }
  }
  return metapaths;
}

std::vector<Metapath> picked_metapaths(const ModelRequest& request, int32_t type) {
  return pick_and_announce(request, type, {.within_type_only = true});
}

InputError no_usable_metapath(const ModelRequest& request, int32_t type, bool within_type_only) {
  return InputError(
      "there is no usable metapath that starts at {}{}, so there is nothing to learn from; add a relation "
      "with edges for it, or name one with --metapaths",
      request.graph.host().node_types[type].name,
      within_type_only ? " and returns there, as this model needs" : "");
}

std::vector<const Subgraph*> chosen_subgraphs(const ModelRequest& request, int32_t type,
                                              bool within_type_only, bool warns_of_lone_nodes) {
  std::vector<Metapath> metapaths = given_metapaths(request, type);
  const bool picking = metapaths.empty();
  if (picking) {
    // A diffused view takes about half the room of an attended one.
    const int32_t width = request.settings.dim * (2 + request.settings.diffusion) / 2;
    metapaths = pick_and_announce(request, type,
                                  {.bytes = static_cast<double>(request.graph.limits().bytes_to_choose_by) /
                                            static_cast<double>(request.types.size()),
                                   .dim = width,
                                   .within_type_only = within_type_only});
    request.graph.keep_only(type, metapaths);
  }
  std::erase_if(metapaths, [&](const Metapath& metapath) {
    const bool is_left_out = within_type_only && metapath.source() != type;
    if (is_left_out && !request.settings.metapaths.empty())
      request.warn(
          fmt::format("{} is left out, because it does not return to its first type", metapath.name));
    return is_left_out;
  });
  request.graph.share_out(type, metapaths);
  std::vector<const Subgraph*> subgraphs;
  for (const Metapath& metapath : metapaths) {
    try {
      subgraphs.push_back(&request.graph.subgraph(metapath));
    } catch (const SubgraphTooLarge& refusal) {
      if (!picking) throw;
      request.warn(fmt::format("left out: {}", refusal.what()));
    }
  }
  if (subgraphs.empty()) throw no_usable_metapath(request, type, within_type_only);
  const NodeType& nodes = request.graph.host().node_types[type];
  int64_t edges = 0;
  for (const Subgraph* subgraph : subgraphs) {
    edges += subgraph->by_target.edge_count();
    if (const int64_t alone = request.run.ranks.total(subgraph->by_target.empty_rows());
        alone > 0 && warns_of_lone_nodes) {
      request.warn(fmt::format("{} of {} {} nodes have no neighbour on {}, and get zeros from it", alone,
                               nodes.count, nodes.name, subgraph->metapath.name));
    }
  }
  if (request.run.ranks.total(edges) == 0) {
    throw InputError(
        "no {} has a neighbour on any metapath, so there is nothing to learn from; check the edge files",
        nodes.name);
  }
  return subgraphs;
}

}  // namespace metafuse
