// Every link that the data holds, whether in its edges or in the files of its own split.
#pragma once

#include "engine/predict/model_file.h"

namespace metafuse {

class KnownLinks {
 public:
  KnownLinks() = default;
  /// Reads the split's files, and gives `data` the nodes that only they mention.
  explicit KnownLinks(Graph& data);

  /// The links of a model's relation or, if it has a family, of all its members; a row for each first node.
  /// The counts are those of the relation's two types.
  SparseMatrix of(const SavedModel& model, std::int32_t relation, std::int32_t rows,
                  std::int32_t columns) const;

 private:
  std::vector<std::string> type_names_;
  std::vector<Relation> relations_;
};

}  // namespace metafuse
