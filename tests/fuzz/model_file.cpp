// model.safetensors: a whole file, or a header and the tensors' bytes, which get the length that they need.
#include "engine/predict/model_file.h"

#include <sstream>

#include "tests/fuzz/fuzz_input.h"

namespace metafuse {
namespace {

TensorFile tensors_in(const std::string& bytes) {
  std::istringstream in(bytes);
  return read_safetensors(in, bytes.size(), "model");
}

/// What predict assumes of any model.
void check_saved_model(const SavedModel& model) {
  const auto is_type = [&](std::int64_t type) { return type >= 0 && type < std::ssize(model.types); };
  fuzz_check(is_type(model.labelled_type) &&
             model.metapath_weights.size() == model.settings.metapaths.size());
  fuzz_check(model.predicts_labels() ? !model.labels.class_names.empty() : !model.targets.empty());
  for (const SavedType& type : model.types) {
    fuzz_check(!type.ids || type.ids->empty() || std::ssize(*type.ids) == type.count);
    if (type.learnt_features) check_matrix(*type.learnt_features, type.count);
  }
  for (const SavedRelation& relation : model.relations)
    fuzz_check(is_type(relation.from) && is_type(relation.to));
  for (const auto& [first, second] : model.held_out)
    fuzz_check(is_type(first >> 32) && is_type(second >> 32));
  for (const auto& [name, matrix] : model.weights) check_matrix(matrix, matrix.rows);
}

}  // namespace
}  // namespace metafuse

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace metafuse;
  std::string bytes(reinterpret_cast<const char*>(data), size);
  if (bytes.starts_with('{')) {
    const std::vector<std::string_view> parts = fuzz_parts(data, size, 2);
    const std::uint64_t length = parts[0].size();
    bytes.assign(reinterpret_cast<const char*>(&length), sizeof length).append(parts[0]).append(parts[1]);
  }
  try {
    check_saved_model(model_in(tensors_in(bytes), "model"));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
