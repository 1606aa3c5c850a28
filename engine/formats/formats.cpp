#include "engine/formats/formats.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/folder.h"
#include "engine/formats/part_files.h"
#include "engine/formats/rdf.h"
#include "engine/formats/tidy_relations.h"
#include "engine/formats/triples.h"
#include "engine/formats/tu.h"
#include "engine/formats/typed_folders.h"
#include "engine/io/datasets.h"

namespace metafuse {
namespace {

struct KnownFormat {
  std::string_view name;
  bool (*is_in)(const std::string& folder);
  Graph (*read)(const Manifest& manifest);
};

bool folder_has(const std::string& folder, const std::string& name) {
  return !find_in(folder, {name}).empty();
}

/// What a format's manifest, if there is one, says of labels.
Manifest::Nodes label_keys_of(const Manifest& manifest) {
  return manifest.nodes.empty() ? Manifest::Nodes() : manifest.nodes.front();
}

Graph read_rdf_manifest(const Manifest& manifest) {
  const RdfFiles files =
      manifest.format.rdf.graphs.empty() ? find_rdf_files(manifest.folder) : manifest.format.rdf;
  if (files.graphs.empty()) throw InputError("{}: there is no .nt or .ttl file; add one", manifest.folder);
  if (manifest.format.rdf.graphs.empty()) {
    // The benchmarks' completeDataset only repeats their other two tables.
    check_unread_tables(manifest.folder, files.validation, files.test,
                        {files.train, files.labels, path_in(manifest.folder, "completeDataset.tsv")}, "rdf");
  }
  return read_rdf(files, label_keys_of(manifest), manifest.format.drop);
}

Graph read_triples_manifest(const Manifest& manifest) {
  const TripleFiles files =
      manifest.format.triples.train.empty() ? find_triple_files(manifest.folder) : manifest.format.triples;
  if (files.train.empty()) throw InputError("{}: there is no train.txt; add it", manifest.folder);
  if (manifest.format.triples.train.empty())
    check_unread_tables(manifest.folder, files.validation, files.test, {files.train}, "triples");
  return knowledge_graph(read_triples(files), manifest.format.drop);
}

Graph tidied(Graph graph, const Manifest& manifest) {
  graph.name = manifest.name;
  tidy_relations(graph, manifest.format.drop);
  return graph;
}

Graph refuse_graph_set(const Manifest& manifest) {
  throw InputError("{} is a TU set of many small graphs, not one graph; train on it with train_graphclf",
                   manifest.origin);
}

/// Where a folder would fit two, the earlier has the more telling names.
constexpr std::array kKnownFormats{
    KnownFormat{"dgl", [](const std::string& folder) { return folder_has(folder, "meta.yaml"); },
                [](const Manifest& manifest) {
                  return tidied(read_dgl(manifest.folder, label_keys_of(manifest)), manifest);
                }},
    KnownFormat{"hgb",
                [](const std::string& folder) {
                  return folder_has(folder, "node.dat") || folder_has(folder, "link.dat");
                },
                [](const Manifest& manifest) { return tidied(read_hgb(manifest.folder), manifest); }},
    KnownFormat{"ogb", is_ogb,
                [](const Manifest& manifest) {
                  return tidied(read_ogb(manifest.folder, manifest.format.split), manifest);
                }},
    KnownFormat{"tu", [](const std::string& folder) { return !tu_name(folder).empty(); }, refuse_graph_set},
    KnownFormat{"openke", [](const std::string& folder) { return folder_has(folder, "train2id.txt"); },
                [](const Manifest& manifest) {
                  return knowledge_graph(read_openke(manifest.folder), manifest.format.drop);
                }},
    KnownFormat{"rdf",
                [](const std::string& folder) { return std::ranges::any_of(names_in(folder), is_rdf_name); },
                read_rdf_manifest},
    KnownFormat{"triples", [](const std::string& folder) { return !find_triple_files(folder).train.empty(); },
                read_triples_manifest},
};

/// A manifest may have any name, so a .txt file is triples only if it does not start as YAML does.
bool is_triples_file(const std::string& path) {
  const std::string name = plain_name(path);
  if (name.ends_with(".tsv") || name.ends_with(".csv")) return true;
  if (!name.ends_with(".txt")) return false;
  FieldLines lines(path, ' ');
  return lines.next() && !lines.fields()[0].ends_with(':') &&
         lines.text().find(": ") == std::string_view::npos && lines.text().find_first_of("#-%{") != 0;
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names(kKnownFormats.size());
  std::ranges::transform(kKnownFormats, names.begin(), &KnownFormat::name);
  return names;
}

std::optional<Manifest> recognise_format(const std::string& path) {
  Manifest manifest{.name = path, .origin = path};
  if (std::error_code unknown; std::filesystem::is_directory(path, unknown)) {
    // PyG keeps a download in raw/.
    for (const std::string& folder : {path, path_in(path, "raw")}) {
      for (const KnownFormat& format : kKnownFormats) {
        if (!format.is_in(folder)) continue;
        manifest.folder = folder;
        manifest.format.name = format.name;
        return manifest;
      }
    }
  } else if (is_rdf_name(path)) {
    manifest.format = {.name = "rdf", .rdf = {.graphs = {path}}};
  } else if (is_triples_file(path)) {
    manifest.format = {.name = "triples", .triples = {.train = path}};
  }
  if (manifest.format.name.empty()) return std::nullopt;
  return manifest;
}

Graph read_format(const Manifest& manifest) {
  Graph graph = std::ranges::find(kKnownFormats, manifest.format.name, &KnownFormat::name)->read(manifest);
  graph.name = manifest.name;
  graph.metapaths = manifest.metapaths;
  graph.link = manifest.link;
  return graph;
}

bool is_graph_set(const std::string& name_or_path) {
  return name_or_path != "demo" && find_manifest(name_or_path).format.name == "tu";
}

GraphSet load_graph_set(const std::string& name_or_path, const std::string& encoding) {
  const Manifest manifest = name_or_path == "demo" ? Manifest() : find_fetched_manifest(name_or_path);
  if (manifest.format.name != "tu" || tu_name(manifest.folder).empty()) {
    throw InputError(
        "{} is not a set of graphs; give mutag or a TU folder, which holds NAME_A.txt and "
        "NAME_graph_indicator.txt, or "
        "train on one graph with train_nodeclf or train_linkpred",
        name_or_path);
  }
  GraphSet set = read_tu(manifest.folder, manifest.format.targets, encoding);
  set.joined.name = manifest.name;
  return set;
}

}  // namespace metafuse
