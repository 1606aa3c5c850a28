#include "engine/inspect/inspection.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/experiments/device_choice.h"
#include "engine/graph/drop_relations.h"
#include "engine/graph/given_links.h"
#include "engine/graph/load.h"
#include "engine/graph/relation_family.h"
#include "engine/inspect/describe_graph_set.h"
#include "engine/inspect/describe_labels.h"
#include "engine/inspect/describe_links.h"
#include "engine/inspect/describe_metapaths.h"
#include "engine/inspect/describe_structure.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

std::int32_t type_to_inspect(const Graph& graph, const std::string& name) {
  std::vector<std::string> names(graph.node_types.size());
  std::ranges::transform(graph.node_types, names.begin(), &NodeType::name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError("--target: no node type is called {}; {}", shown(name), suggestion(name, names));
  return static_cast<std::int32_t>(found - names.begin());
}

/// Those that can be read. A spelling may suit only one trainer, since predicting a family merges it.
std::vector<Metapath> readable_metapaths(const Graph& graph, const Settings& settings,
                                         std::string_view trainer, TextReport& report) {
  std::vector<Metapath> metapaths;
  for (const std::string& spelling : settings.metapaths.empty() ? graph.metapaths : settings.metapaths) {
    try {
      metapaths.push_back(parse_metapath(graph, spelling));
    } catch (const InputError& refusal) {
      report.warn(fmt::format("{} would refuse this: {}", trainer, refusal.what()));
    }
  }
  return metapaths;
}

/// A mistyped flag stops the report before it starts.
void check_metapaths_flag(const Graph& graph, const Settings& settings) {
  for (const std::string& spelling : settings.metapaths) {
    try {
      parse_metapath(graph, spelling);
    } catch (const InputError&) {
      parse_metapath(with_family_merged(graph, settings.link), spelling);
    }
  }
}

void inspect_type(const Graph& graph, std::int32_t type, const Inspection& inspection, TextReport& report) {
  const std::optional<Labels>& labels = graph.node_types[type].labels;
  const NodeSplit split = labels ? split_nodes(*labels, inspection.training.seed) : NodeSplit();
  describe_labels(graph, type, split, report);
  const std::vector<Metapath> given = readable_metapaths(graph, inspection.training, "train_nodeclf", report);
  describe_metapaths(graph, {.type = type, .training_nodes = split.train, .given = given}, inspection,
                     report);
}

void inspect_link(const Graph& graph, const Inspection& inspection, TextReport& report) {
  const Settings& settings = inspection.training;
  std::vector<LinkSplit> splits;
  try {
    splits = split_links(graph, link_targets(graph, settings.link), {.seed = settings.seed});
  } catch (const InputError& refusal) {
    // A faulty split is what the user came to find, but a mistyped flag is not.
    if (!settings.link.empty()) link_relation(graph, settings.link);
    report.warn(fmt::format("train_linkpred would refuse this: {}", refusal.what()));
    return;
  }
  for (const LinkSplit& split : splits) describe_links(graph.relations[split.relation], split, report);
  const Relation& link = graph.relations[splits.front().relation];
  const std::vector<std::int32_t> types =
      link.from == link.to ? std::vector{link.from} : std::vector{link.from, link.to};
  const std::vector<Metapath> given =
      readable_metapaths(splits.front().messages, settings, "train_linkpred", report);
  for (const std::int32_t type : types) {
    describe_metapaths(splits.front().messages,
                       {.type = type,
                        .types_embedded = static_cast<std::int32_t>(types.size()),
                        .link = link.name,
                        .given = given},
                       inspection, report);
  }
}

/// Those that the flags name; else those that the data sets; else what there is to say without one.
void inspect_tasks(const Graph& graph, const Inspection& inspection, TextReport& report) {
  const Settings& settings = inspection.training;
  const bool by_flags = !settings.target.empty() || !settings.link.empty();
  std::vector<std::int32_t> types;
  if (!settings.target.empty()) types.push_back(type_to_inspect(graph, settings.target));
  for (std::int32_t type = 0; !by_flags && type < std::ssize(graph.node_types); ++type) {
    if (graph.node_types[type].labels) types.push_back(type);
  }
  const bool links =
      !settings.link.empty() ||
      (!by_flags && !graph.held_out &&
       (!graph.link.empty() || has_held_out_links(graph) || (types.empty() && graph.relations.size() == 1)));
  if (types.empty() && !links && graph.node_types.size() == 1) types.push_back(0);

  if (graph.held_out) describe_facts(graph, *graph.held_out, report);
  for (const std::int32_t type : types) inspect_type(graph, type, inspection, report);
  if (links) inspect_link(with_family_merged(graph, settings.link), inspection, report);
  if (types.empty() && !links) {
    TextReport::heading("Metapaths");
    TextReport::line(
        "there are no labels and no link to predict; choose a node type with --target, or a relation with "
        "--link");
  }
}

}  // namespace

void inspect_graph(Inspection inspection) {
  Settings& settings = inspection.training;
  const OpenedDevice device = open_device(settings.device, 1);
  settings.memory_limit = memory_limit_on(*device.backend, settings.memory_limit);
  fmt::print("device: {}\n", device.description);
  TextReport report(inspection.top);
  if (is_graph_set(settings.data)) {
    GraphSet set = load_graph_set(settings.data);
    set.joined = without_relations(std::move(set.joined), settings.drop_relations);
    fmt::print("data: {}\n", printable(set.joined.name));
    describe_graph_set(set, report);
  } else {
    const Graph graph = without_relations(load_graph(settings.data), settings.drop_relations);
    check_metapaths_flag(graph, settings);
    fmt::print("data: {}\n", printable(graph.name));
    describe_structure(graph, report);
    inspect_tasks(graph, inspection, report);
  }
  report.finish();
}

}  // namespace metafuse
