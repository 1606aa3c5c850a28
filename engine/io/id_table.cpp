#include "engine/io/id_table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "engine/error.h"

namespace metafuse {
namespace {

constexpr std::size_t kLongestInlineId = 11;

/// Removes the digits from the start of `text`, and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

}  // namespace

IdTable::IdTable(const std::vector<std::string>& ids) {
  for (const std::string& id : ids) add(id);
}

std::size_t IdTable::locate(std::string_view id, Slot& key) const {
  const std::size_t hash = std::hash<std::string_view>{}(id);
  const bool whole = id.size() <= kLongestInlineId;
  std::array<char, kLongestInlineId + 1> bytes{};
  id.copy(bytes.data(), kLongestInlineId);
  bytes.back() = static_cast<char>(id.size());
  std::memcpy(&key.head, bytes.data(), sizeof key.head);
  std::memcpy(&key.tail, bytes.data() + sizeof key.head, sizeof key.tail);
  if (!whole) key.tail = static_cast<std::uint32_t>(hash >> 32U) | 0x80000080U;

  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.number < 0) return at;
    if (slot.head == key.head && slot.tail == key.tail && (whole || (*this)[slot.number] == id)) return at;
  }
}

std::int32_t IdTable::add(std::string_view id) {
  Slot key;
  Slot& slot = slots_[locate(id, key)];
  if (slot.number >= 0) return slot.number;
  if (size() == INT32_MAX) throw InputError("there are more than 2^31 - 1 ids of one kind; split the type");
  key.number = size();
  slot = key;
  letters_ += id;
  starts_.push_back(letters_.size());
  if (2 * starts_.size() > slots_.size()) grow();
  return key.number;
}

std::optional<std::int32_t> IdTable::find(std::string_view id) const {
  Slot key;
  const std::int32_t number = slots_[locate(id, key)].number;
  return number < 0 ? std::nullopt : std::optional(number);
}

void IdTable::prefetch(const std::vector<std::string_view>& ids) const {
  std::vector<std::size_t> long_ids;  // Their slots, and then their numbers.
  for (const std::string_view id : ids) {
    const std::size_t at = std::hash<std::string_view>{}(id) & (slots_.size() - 1);
    __builtin_prefetch(&slots_[at]);
    if (id.size() > kLongestInlineId) long_ids.push_back(at);
  }
  for (std::size_t& at : long_ids) {
    at = std::max(slots_[at].number, 0);
    __builtin_prefetch(&starts_[at]);
  }
  for (const std::size_t number : long_ids) {
    __builtin_prefetch(letters_.data() + starts_[number]);
    __builtin_prefetch(letters_.data() + std::min(starts_[number] + 32, letters_.size()));
  }
}

void IdTable::grow() {
  slots_.assign(2 * slots_.size(), {});
  for (Slot key{.number = 0}; key.number < size(); ++key.number) {
    const std::size_t at = locate((*this)[key.number], key);
    slots_[at] = key;
  }
}

std::vector<std::string> IdTable::strings() const {
  std::vector<std::string> ids(size());
  for (std::int32_t number = 0; number < size(); ++number) ids[number] = (*this)[number];
  return ids;
}

std::vector<std::int32_t> IdTable::sort() {
  std::vector<std::int32_t> order(size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, naturally_before, [&](std::int32_t number) { return (*this)[number]; });

  std::vector<std::int32_t> renumbered(order.size());
  std::string letters;
  letters.reserve(letters_.size());
  std::vector<std::size_t> starts(starts_.size());
  for (std::int32_t number = 0; number < size(); ++number) {
    renumbered[order[number]] = number;
    letters += (*this)[order[number]];
    starts[number + 1] = letters.size();
  }
  letters_ = std::move(letters);
  starts_ = std::move(starts);
  for (Slot& slot : slots_) {
    if (slot.number >= 0) slot.number = renumbered[slot.number];
  }
  return renumbered;
}

bool naturally_before(std::string_view a, std::string_view b) {
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string_view left = a;
  std::string_view right = b;
  while (!left.empty() && !right.empty()) {
    if (digit(left[0]) && digit(right[0])) {
      const std::string_view x = take_digits(left);
      const std::string_view y = take_digits(right);
      if (x.size() != y.size()) return x.size() < y.size();
      if (const int order = x.compare(y); order != 0) return order < 0;
    } else if (left[0] != right[0]) {
      return static_cast<unsigned char>(left[0]) < static_cast<unsigned char>(right[0]);
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

}  // namespace metafuse
