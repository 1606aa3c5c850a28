#include "apps/command_line/program.h"
#include "engine/inspect/inspection.h"

namespace {

void add_inspection_flags(metafuse::Flags& flags, metafuse::Inspection& inspection) {
  metafuse::Settings& settings = inspection.training;
  flags.group("Data");
  flags.text("--data", settings.data, "demo, a public set's name, a manifest, or a folder in a known format");
  flags.require("--data");
  flags.text("--target", settings.target, "The node type to look at, in place of those with labels");
  flags.text("--link", settings.link, "The relation to look at, in place of the manifest's");
  flags.list("--drop-relations", settings.drop_relations, "Leaves out these relations and their inverses");

  flags.group("Report");
  flags.number("--max-length", inspection.max_length, 1, 8, "The most hops in a candidate metapath");
  flags.number("--max-candidates", inspection.max_candidates, 0, 1'000'000,
               "Of each length, past which only the symmetric ones are listed; 0 takes as many as are quick");
  flags.number("--sample-nodes", inspection.sample, 0, 100'000'000,
               "The nodes behind each estimate; 0 takes all, for exact figures");
  flags.number("--top", inspection.top, 0, INT32_MAX, "The most rows in a table; 0 shows all");

  flags.group("The training to plan for");
  flags.list("--metapaths", settings.metapaths, "In place of the manifest's, such as movie-actor-movie,MDM");
  flags.number("--max-neighbours", settings.max_neighbours, 0, INT32_MAX,
               "Gives sizes with at most this many neighbours per node; 0 keeps all");
  flags.number("--dim", settings.dim, 1, 1 << 16, "The width of the embeddings");
  flags.number("--seed", settings.seed, 0, INT64_MAX, "Decides the split and the samples");
  flags.text("--device", settings.device, "auto, cpu, cuda or cuda:N");
  flags.size("--memory-limit", settings.memory_limit, "Such as 2G; the default is what the device has free");
}

}  // namespace

int main(int argc, char** argv) {
  metafuse::Inspection inspection;
  return metafuse::run_program(
      "inspect_graph", "Shows what was read, the candidate metapaths with their cost, leaks and cold nodes.",
      argc, argv, [&](metafuse::Flags& flags) { add_inspection_flags(flags, inspection); },
      [&](metafuse::Flags&) { metafuse::inspect_graph(inspection); });
}
