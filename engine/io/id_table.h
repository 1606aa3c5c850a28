#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace metafuse {

/// Numbers distinct strings from zero, in the order in which they first come.
class IdTable {
 public:
  IdTable() = default;
  /// Each of `ids`, which are distinct, gets its position.
  explicit IdTable(const std::vector<std::string>& ids);

  /// The number of `id`, which is the old size() if it is new. Throws InputError past 2^31 - 1 ids.
  std::int32_t add(std::string_view id);
  std::optional<std::int32_t> find(std::string_view id) const;

  /// Brings what finding a few dozen ids will read into the cache. In a large table that is several times
  /// faster than waiting for memory on each.
  void prefetch(const std::vector<std::string_view>& ids) const;

  std::int32_t size() const { return static_cast<std::int32_t>(starts_.size() - 1); }
  /// Valid until the next add() or sort().
  std::string_view operator[](std::int32_t number) const {
    return {letters_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }
  std::vector<std::string> strings() const;

  /// Numbers the ids again in natural order, so that the order of a file's rows does not matter. Returns the
  /// new number of each old one.
  std::vector<std::int32_t> sort();

 private:
  /// Holds a short id whole, so that finding it costs one cache miss.
  struct Slot {
    std::uint64_t head = 0;  ///< The id's first 8 bytes,
    std::uint32_t tail = 0;  ///< and its next 3 and its length or, if it is longer, its hash.
    std::int32_t number = -1;
  };

  /// The slot that holds `id`, or the free one where it belongs. Fills in `key` but for its number.
  std::size_t locate(std::string_view id, Slot& key) const;
  void grow();

  std::string letters_;
  std::vector<std::size_t> starts_{0};
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

/// Byte order, but runs of digits compare as numbers: a2 is before a10. Only equal strings tie.
bool naturally_before(std::string_view a, std::string_view b);

}  // namespace metafuse
