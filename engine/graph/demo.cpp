#include "engine/graph/demo.h"

#include <algorithm>
#include <array>

#include "engine/host_random.h"

namespace metafuse {
namespace {

constexpr std::array kDemoTopics{"databases", "graphics", "learning", "systems"};
constexpr auto kDemoTopicCount = static_cast<std::int32_t>(kDemoTopics.size());

/// Things that papers are linked to. Thing i belongs to topic i mod the number of topics.
struct TopicalPool {
  std::int32_t per_topic;
  std::int32_t per_paper;
  std::uint32_t on_topic_percent;  ///< The other links go anywhere.

  std::int32_t size() const { return per_topic * kDemoTopicCount; }
};

std::int32_t draw_below(HostRandom& random, std::int32_t bound) {
  return static_cast<std::int32_t>(word_below(random(), bound));
}

Relation link_papers(const std::vector<std::int32_t>& topics, TopicalPool pool, HostRandom& random,
                     Relation links) {
  for (std::int32_t paper = 0; paper < std::ssize(topics); ++paper) {
    for (std::int32_t link = 0; link < pool.per_paper; ++link) {
      const bool on_topic = word_below(random(), 100) < pool.on_topic_percent;
      const std::int32_t topic = on_topic ? topics[paper] : draw_below(random, kDemoTopicCount);
      // The smaller of two draws, so that some things are far more popular than others.
      const std::int32_t rank = draw_below(random, pool.per_topic);
      links.from_nodes.push_back(paper);
      links.to_nodes.push_back(std::min(rank, draw_below(random, pool.per_topic)) * kDemoTopicCount + topic);
    }
  }
  return links;
}

}  // namespace

Graph demo_graph(std::int32_t papers, std::uint64_t seed) {
  HostRandom random({.seed = seed}, Purpose::synthetic_graph);
  Labels labels{.class_names = {kDemoTopics.begin(), kDemoTopics.end()}};
  for (std::int32_t paper = 0; paper < papers; ++paper)
    labels.classes.push_back(draw_below(random, kDemoTopicCount));

  // Venues grow with the graph, so that every subgraph stays linear in the number of papers.
  const TopicalPool words{.per_topic = 100, .per_paper = 20, .on_topic_percent = 35};
  const TopicalPool authors{.per_topic = papers / 8 + 1, .per_paper = 3, .on_topic_percent = 75};
  const TopicalPool venues{.per_topic = papers / 200 + 1, .per_paper = 1, .on_topic_percent = 60};

  const Relation text = link_papers(labels.classes, words, random, {});
  SparseMatrix bag_of_words = pattern_of(papers, words.size(), text.from_nodes, text.to_nodes);
  bag_of_words.values.assign(bag_of_words.indices.size(), 1);

  Graph graph{.name = "demo (synthetic)",
              .metapaths = {"paper-author-paper", "paper-venue-paper", "paper-author", "paper-venue",
                            "author-paper-author", "author-paper"},
              .link = "written_by"};
  graph.relations.push_back(link_papers(labels.classes, authors, random, {.name = "written_by", .to = 1}));
  graph.relations.push_back(link_papers(labels.classes, venues, random, {.name = "published_at", .to = 2}));
  graph.node_types.push_back(
      {.name = "paper", .count = papers, .features = std::move(bag_of_words), .labels = std::move(labels)});
  graph.node_types.push_back({.name = "author", .count = authors.size()});
  graph.node_types.push_back({.name = "venue", .count = venues.size()});
  return graph;
}

}  // namespace metafuse
