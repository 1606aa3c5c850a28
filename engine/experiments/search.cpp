#include "engine/experiments/search.h"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

namespace metafuse {
namespace {

/// Two figures, which are easy to type again.
double to_two_figures(double value) { return std::stod(fmt::format("{:.2g}", value)); }

constexpr uint32_t kSearchStream = UINT32_MAX;

struct Searched {
  const char *flag, *key;
  double Settings::* value;
  /// From the given value, and a number in [0, 1).
  double (*draw)(double given, double place);
};

constexpr std::array kSearched{
    Searched{"lr", "lr", &Settings::learning_rate,
             [](double given, double place) { return given * std::pow(5, 2 * place - 1); }},
    Searched{
        "weight-decay", "weight_decay", &Settings::weight_decay,
        [](double given, double place) { return (given > 0 ? given : 1e-5) * std::pow(30, 2 * place - 1); }},
    Searched{"dropout", "dropout", &Settings::dropout,
             [](double /*given*/, double place) { return 0.8 * place; }}};

}  // namespace

std::vector<std::string> searchable_flags() {
  return kSearched | std::views::transform(&Searched::flag) | std::ranges::to<std::vector<std::string>>();
}

Search::Search(const Settings& given, uint64_t seed)
    : given_(given), seed_(seed), draws_(std::max(given.search, 1)) {}

// Steps by the powers of this number's inverse, from a seeded start, fill a cube more evenly than random
// points do.
Settings Search::settings() const {
  constexpr double kRoot = 1.2207440846057595;  // Of x⁴ = x + 1.
  Settings settings = given_;
  const int64_t draw = in_hand() / alternative_count();
  const RandomWords start = RandomSource{seed_, kSearchStream}.draw(Purpose::evaluation, 0);
  for (size_t axis = 0; draw > 0 && axis < kSearched.size(); ++axis) {
    const Searched& searched = kSearched[axis];
    if (!std::ranges::contains(given_.search_over, searched.flag)) continue;
    const double place =
        std::fmod(start.v[axis] * 0x1p-32 + static_cast<double>(draw) / std::pow(kRoot, axis + 1), 1);
    settings.*searched.value = to_two_figures(searched.draw(given_.*searched.value, place));
  }
  return settings;
}

Search Search::at_trial(int64_t later) const {
  Search search(given_, seed_);
  search.alternatives_ = alternatives_;
  search.next_ = later;
  return search;
}

int32_t Search::choose(const std::vector<std::string>& alternatives) {
  alternatives_ = alternatives;
  return static_cast<int32_t>(in_hand() % alternative_count());
}

Scores Search::chosen_values() const {
  Scores values;
  for (int64_t index = 0; alternatives_.size() > 1 && index < alternative_count(); ++index)
    values.emplace_back("chosen." + alternatives_[index], in_hand() % alternative_count() == index ? 1 : 0);
  for (const Searched& searched : kSearched) {
    if (draws_ > 1 && std::ranges::contains(given_.search_over, searched.flag))
      values.emplace_back(fmt::format("chosen_{}", searched.key), settings().*searched.value);
  }
  return values;
}

std::string Search::description() const {
  std::vector<std::string> parts;
  if (alternatives_.size() > 1)
    parts.push_back("--metapaths " + alternatives_[in_hand() % alternative_count()]);
  for (const Searched& searched : kSearched) {
    if (draws_ > 1 && std::ranges::contains(given_.search_over, searched.flag))
      parts.push_back(fmt::format("--{} {}", searched.flag, settings().*searched.value));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

void Search::record(const TrainingHistory& history, const std::function<std::vector<float>()>& weights) {
  if (history.best_validation() < best_history_.best_validation()) {
    best_ = next_;
    best_history_ = history;
    best_weights_ = weights();
  }
  ++next_;
}

}  // namespace metafuse
