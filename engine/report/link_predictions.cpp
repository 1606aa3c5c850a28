#include "engine/report/link_predictions.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "engine/report/csv_writer.h"

namespace metafuse {

void write_link_predictions(RunFolder& folder, const std::vector<LinkSplit>& splits,
                            const std::vector<PairScorer>& scorers) {
  folder.write(kPredictionsFile, [&](std::ostream& out) {
    const auto write_row = [&](const std::array<std::string, 6>& cells) {
      write_csv_cells(out, std::span(cells).first(splits.size() > 1 ? 6 : 5));
    };
    write_row({"from", "to", "label", "score", "probability", "relation"});
    for (std::size_t target = 0; target < splits.size(); ++target) {
      const LinkSplit& split = splits[target];
      const Relation& relation = splits.front().messages.relations[split.relation];
      for (const auto& [pairs, label] :
           {std::pair{&split.test.positives, "1"}, {&split.test.negatives, "0"}}) {
        const std::vector<float> scores = scorers[target](*pairs);
        for (std::int64_t pair = 0; pair < pairs->size(); ++pair) {
          write_row({split.id(relation.from, pairs->from[pair]), split.id(relation.to, pairs->to[pair]),
                     label, fmt::to_string(scores[pair]), fmt::to_string(1 / (1 + std::exp(-scores[pair]))),
                     relation.name});
        }
      }
    }
  });
}

}  // namespace metafuse
