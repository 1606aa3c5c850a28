// One part is a .npy or a .npz file as it stands. Several become the members of a SciPy matrix, as mutations
// of a whole zip seldom pass its checksums.
#include "tests/engine/io/numpy_files.h"

#include <functional>

#include "engine/graph/load_labels.h"
#include "engine/io/feature_file.h"
#include "engine/io/npy.h"
#include "tests/fuzz/fuzz_input.h"

namespace metafuse {
namespace {

void read_in_every_role(const std::string& path) {
  const auto attempt = [](const std::function<void()>& read) {
    try {
      read();
    } catch (const InputError&) {
      return;
    }
  };
  attempt([&] {
    const Features features = read_features(path);
    const auto* dense = std::get_if<DenseMatrix>(&features);
    check_graph(
        {.node_types = {{.count = dense != nullptr ? dense->rows : std::get<SparseMatrix>(features).rows,
                         .features = features}}});
  });
  attempt([&] {
    const Labels labels = load_labels({.labels = path}, std::nullopt);
    check_graph(
        {.node_types = {{.count = static_cast<std::int32_t>(labels.classes.size()), .labels = labels}}});
  });
  attempt([&] {
    NodeNames names("b", false);
    const EdgeIds ids =
        read_edges(path, {EdgeEnd{"a", NodeCount{200}}, EdgeEnd{.type = "b", .names = &names}});
    for (const std::int64_t id : ids[0]) fuzz_check(id >= 0 && id < 200);
  });
}

/// Millions of empty rows are within the limits, but would take seconds a run.
bool is_slow_shape(std::string_view bytes) try {
  const NpyArray shape(std::string(bytes), "shape");
  return shape.size() == 2 && std::max(shape.number(0), shape.number(1)) > 0x1p12 &&
         std::max(shape.number(0), shape.number(1)) < 0x1p25;
} catch (const InputError&) {
  return false;
}

}  // namespace
}  // namespace metafuse

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace metafuse;
  static const FuzzFolder folder;
  const std::vector<std::string_view> parts = fuzz_parts(data, size, 5);
  if (parts[1].empty()) {
    read_in_every_role(folder.write(parts[0].starts_with("PK") ? "a.npz" : "a.npy", parts[0]));
    return 0;
  }
  if (is_slow_shape(parts[1])) return -1;
  NpzMembers members;
  for (const auto& [name, part] : {std::pair{"format", 0},
                                   {"shape", 1},
                                   {"data", 2},
                                   {"indices", 3},
                                   {"indptr", 4},
                                   {"row", 3},
                                   {"col", 4},
                                   {"offsets", 3}})
    members[name] = parts[part];
  if (parts[4].empty()) members["coords"] = parts[3];
  read_in_every_role(write_npz(folder.root() + "/a.npz", members, /*deflate=*/false));
  return 0;
}
