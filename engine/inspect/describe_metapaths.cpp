#include "engine/inspect/describe_metapaths.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/byte_size.h"
#include "engine/inspect/candidates.h"
#include "engine/inspect/metapath_choice.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

using HopChainSet = std::set<std::vector<Hop>>;

/// As many candidates as have about this many edges on their hops, all told, within these bounds.
std::size_t quick_candidate_count(const Graph& graph, std::int32_t length) {
  constexpr double kEdges = 3e7, kFewest = 16, kMost = 4000;
  double edges = 1;
  for (const Relation& relation : graph.relations) edges += static_cast<double>(relation.from_nodes.size());
  const double per_candidate =
      length * edges / static_cast<double>(std::max<std::size_t>(graph.relations.size(), 1));
  return static_cast<std::size_t>(std::clamp(kEdges / per_candidate, kFewest, kMost));
}

/// Adds a line to `omissions` for each length that is not listed in full.
HopChainSet candidate_chains(MetapathSurvey& survey, const Inspection& inspection,
                             std::vector<std::string>& omissions) {
  HopChainSet chains;
  for (std::int32_t length = 1; length <= inspection.max_length; ++length) {
    const std::size_t most = inspection.max_candidates > 0 ? inspection.max_candidates
                                                           : quick_candidate_count(survey.graph(), length);
    std::optional<HopChains> found =
        all_chains(survey.index(), survey.target(), length, length == 1 ? SIZE_MAX : most);
    if (!found) {
      found = symmetric_chains(survey.index(), survey.target(), length, length == 2 ? SIZE_MAX : most);
      omissions.push_back(fmt::format("of {} hops there are more than --max-candidates {}, so {} listed",
                                      length, most,
                                      found && !found->empty() ? "only the symmetric ones are" : "none is"));
    }
    if (found) chains.insert(found->begin(), found->end());
  }
  return chains;
}

TextReport::Row figure_cells(const MetapathFigures& figures, std::int32_t targets, bool with_labels) {
  const auto marked = [](bool estimated, const std::string& figure) {
    return (estimated ? "~" : "") + figure;
  };
  TextReport::Row row{marked(figures.size_estimated, fmt::format("{:.0f}", figures.pairs)),
                      marked(figures.size_estimated, byte_size(figures.bytes)),
                      percentage(figures.covered, targets)};
  if (const auto& agreement = figures.agreement) {
    row.push_back(marked(agreement->estimated,
                         fmt::format("{:.3f}", std::abs(agreement->value) < 5e-4 ? 0 : agreement->value)));
    row.push_back(marked(agreement->estimated, percentage(agreement->with_peers, 1)));
  } else if (with_labels) {
    row.insert(row.end(), {"-", "-"});
  }
  return row;
}

class MetapathSection {
 public:
  MetapathSection(const Graph& graph, const InspectedType& target, const Inspection& inspection,
                  TextReport& report)
      : inspection_(inspection),
        settings_(inspection.training),
        nodes_(graph.node_types[target.type]),
        report_(report),
        survey_(graph, target.type, target.training_nodes,
                {inspection.sample, settings_.max_neighbours, settings_.seed}) {
    for (const Metapath& metapath : target.given) {
      if (metapath.target() == target.type) given_.insert(metapath.hops);
    }
    // The trainers' sample is of a fixed size, and this must be their choice.
    std::optional<MetapathSurvey> as_in_training;
    if (inspection.sample != SurveyOptions().sample) {
      as_in_training.emplace(
          graph, target.type, target.training_nodes,
          SurveyOptions{.max_neighbours = settings_.max_neighbours, .seed = settings_.seed});
    }
    choice_ = choose_metapaths(as_in_training ? *as_in_training : survey_,
                               {.bytes = static_cast<double>(settings_.memory_limit) / target.types_embedded,
                                .dim = settings_.dim,
                                .link = target.link});
    for (const Metapath& metapath : choice_.metapaths) chosen_.insert(metapath.hops);
  }

  void print() {
    std::vector<std::string> notes;
    HopChainSet chains = candidate_chains(survey_, inspection_, notes);
    chains.insert(given_.begin(), given_.end());
    chains.insert(chosen_.begin(), chosen_.end());
    std::vector<const MetapathFigures*> ranked;
    for (const std::vector<Hop>& hops : chains) {
      const MetapathFigures& figures = survey_.measure(hops);
      if (figures.covered > 0 || given_.contains(hops)) ranked.push_back(&figures);
    }
    if (ranked.size() < chains.size())
      notes.push_back(fmt::format("{} others join no pair", chains.size() - ranked.size()));
    print_table(std::move(ranked));
    for (const std::string& note : notes) TextReport::line(note);
    check_those_in_use();
  }

 private:
  std::string use_of(const MetapathFigures& figures) const {
    const bool chosen = chosen_.contains(figures.metapath.hops);
    if (given_.contains(figures.metapath.hops)) return chosen ? "both" : "given";
    return chosen ? "auto" : "-";
  }

  void print_table(std::vector<const MetapathFigures*> ranked) {
    if (ranked.empty()) {
      TextReport::line("none joins a pair");
      return;
    }
    const auto unused = std::ranges::partition(
        ranked, [&](const MetapathFigures* figures) { return use_of(*figures) != "-"; });
    std::ranges::sort(ranked.begin(), unused.begin(), more_promising);
    std::ranges::sort(unused, more_promising);
    const bool with_labels = survey_.labels().vary();
    TextReport::Row header{"pairs", "memory", "coverage"};
    if (with_labels) header.insert(header.end(), {"agreement", "peers"});
    header.insert(header.end(), {"use", "metapath"});
    std::vector<TextReport::Row> rows;
    for (const MetapathFigures* figures : ranked) {
      TextReport::Row& row = rows.emplace_back(figure_cells(*figures, nodes_.count, with_labels));
      row.insert(row.end(), {use_of(*figures), figures->metapath.name});
    }
    report_.table(header, std::move(rows), ranked.size() - unused.size());
    if (with_labels) {
      TextReport::line(
          "agreement: of training labels with those of peers, 0 by chance and 1 if equal; peers: who has "
          "one");
    }
    TextReport::line(
        fmt::format("use: auto is what a trainer chooses if none is given, under a memory limit of {}",
                    byte_size(static_cast<double>(settings_.memory_limit))));
    if (inspection_.sample > 0) {
      TextReport::line(
          fmt::format("~ marks an estimate from {} nodes; --sample-nodes 0 makes every figure exact",
                      inspection_.sample));
    }
  }

  void check_those_in_use() {
    if (given_.empty()) {
      for (const std::string& line : choice_.left_out) report_.warn(line);
    }
    std::vector<std::uint8_t> covered(nodes_.count);
    double bytes = 0;
    for (const std::vector<Hop>& hops : given_.empty() ? chosen_ : given_) {
      bytes += survey_.measure(hops).bytes;
      for (const std::int32_t node : survey_.covered_nodes(hops)) covered[node] = 1;
    }
    if (bytes > static_cast<double>(settings_.memory_limit)) {
      report_.warn(
          fmt::format("the metapaths given for {} need about {}, which is past the memory limit; "
                      "--max-neighbours N samples each node's neighbours",
                      nodes_.name, byte_size(bytes)));
    }
    const auto alone = std::ranges::count(covered, 0);
    if (alone == 0) return;
    const auto first = static_cast<std::int32_t>(std::ranges::find(covered, 0) - covered.begin());
    report_.warn(fmt::format(
        "{} of {} {} nodes have no neighbour on any {} metapath, such as {}; HMSG cannot tell them apart",
        alone, nodes_.count, nodes_.name, given_.empty() ? "chosen" : "given", shown(nodes_.id(first))));
  }

  const Inspection& inspection_;
  const Settings& settings_;
  const NodeType& nodes_;
  TextReport& report_;
  MetapathSurvey survey_;
  MetapathChoice choice_;
  HopChainSet given_, chosen_;
};

}  // namespace

void describe_metapaths(const Graph& graph, const InspectedType& target, const Inspection& inspection,
                        TextReport& report) {
  TextReport::heading(fmt::format("Metapaths from {}{}", graph.node_types[target.type].name,
                                  target.link.empty() ? "" : ", on the training links of " + target.link));
  MetapathSection(graph, target, inspection, report).print();
}

}  // namespace metafuse
