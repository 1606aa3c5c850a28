#include "engine/report/link_predictions.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/report/csv_writer.h"

namespace metafuse {

void write_link_predictions(RunFolder& folder, const Relation& relation, const LinkSplit& split,
                            const PairScorer& scorer) {
  folder.write(kPredictionsFile, [&](std::ostream& out) {
    const auto write_pairs = [&](const Pairs& pairs, std::string_view label) {
      const std::vector<float> scores = scorer(pairs);
      for (std::int64_t pair = 0; pair < pairs.size(); ++pair) {
        write_csv_row(
            out, {split.id(relation.from, pairs.from[pair]), split.id(relation.to, pairs.to[pair]), label,
                  fmt::to_string(scores[pair]), fmt::to_string(1 / (1 + std::exp(-scores[pair])))});
      }
    };
    write_csv_row(out, {"from", "to", "label", "score", "probability"});
    write_pairs(split.test.positives, "1");
    write_pairs(split.test.negatives, "0");
  });
}

}  // namespace metafuse
