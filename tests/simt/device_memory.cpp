#include "tests/simt/device_memory.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstring>

#include "tests/simt/threads.h"

namespace metafuse::simt {
namespace {

/// Addresses are not used again until all memory is free, so a stale pointer always finds poison.
constexpr size_t kAddressSpace = size_t{256} << 30U;
constexpr size_t kPage = 4096;
constexpr size_t kGap = 1024;
constexpr size_t kMallocAlignment = 256;
/// Smaller stretches keep their pages when freed, for the next test.
constexpr size_t kReturnedBytes = size_t{8} << 20U;

size_t round_up(size_t value, size_t multiple) { return (value + multiple - 1) / multiple * multiple; }

void protect(char* base, size_t begin, size_t end, bool accessible) {
  const size_t first = begin / kPage * kPage;
  if (mprotect(base + first, round_up(end, kPage) - first, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) !=
      0) {
    fail("mprotect failed");
  }
}

}  // namespace

DeviceMemory::DeviceMemory()
    : base_(static_cast<char*>(
          mmap(nullptr, kAddressSpace, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (base_ == MAP_FAILED) fail("there is no address space for the device's memory");
}

DeviceMemory::~DeviceMemory() { munmap(base_, kAddressSpace); }

void* DeviceMemory::allocate(size_t bytes) {
  if (bytes > free_bytes()) return nullptr;
  const size_t begin = used_ + kGap;
  const size_t end = round_up(begin + bytes, kMallocAlignment);
  if (end + kPage > kAddressSpace) return nullptr;
  __asan_poison_memory_region(base_ + used_, round_up(end + kGap, kPage) - used_);
  __asan_unpoison_memory_region(base_ + begin, bytes);
  protect(base_, begin, end, true);
  std::memset(base_ + begin, 0xFF, bytes);
  protect(base_, begin, end, false);
  used_ = end;
  live_bytes_ += bytes;
  live_[base_ + begin] = bytes;
  return base_ + begin;
}

bool DeviceMemory::release(void* memory) {
  const auto found = live_.find(static_cast<char*>(memory));
  if (found == live_.end()) return false;
  const size_t bytes = found->second;
  __asan_poison_memory_region(memory, bytes);
  if (bytes >= kReturnedBytes) {
    madvise(base_ + round_up(found->first - base_, kPage), bytes / kPage * kPage - kPage, MADV_DONTNEED);
  }
  live_bytes_ -= bytes;
  live_.erase(found);
  if (live_.empty()) used_ = 0;
  return true;
}

bool DeviceMemory::holds(const void* memory, size_t bytes) const {
  const auto* first = static_cast<const char*>(memory);
  auto found = live_.upper_bound(first);
  if (found == live_.begin()) return false;
  --found;
  return static_cast<size_t>(first - found->first) + bytes <= found->second;
}

void DeviceMemory::set_accessible(bool accessible) const { protect(base_, 0, used_ + kGap, accessible); }

}  // namespace metafuse::simt
