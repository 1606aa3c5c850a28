#include "kernels/cpu/context.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>

namespace metafuse::cpu {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

/// The number after `key` in one of the kernel's text files (its first, for no key); else `absent`.
size_t number_in(const char* path, const std::string& key, size_t absent) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  size_t number = 0;
  return file >> number ? number : absent;
}

size_t room(size_t limit, size_t used) { return limit > used ? limit - used : 0; }

}  // namespace

Context::Context(int threads, std::string instruction_set)
    : threads_(threads), instruction_set_(std::move(instruction_set)) {}

std::string Context::name() const {
  return fmt::format("cpu ({} thread{}, {})", threads(), threads() == 1 ? "" : "s", instruction_set_);
}

void* Context::allocate(size_t bytes) {
  if (bytes == 0) return nullptr;
  // calloc leaves fresh pages untouched, so what is never written costs no memory. The block's own
  // address is kept just below the aligned one.
  const size_t alignment = bytes < kHugePage ? kCacheLine : kHugePage;
  void* block = std::calloc(bytes + alignment, 1);
  if (block == nullptr) throw std::bad_alloc();
  char* memory = static_cast<char*>(block) + alignment - reinterpret_cast<uintptr_t>(block) % alignment;
  reinterpret_cast<void**>(memory)[-1] = block;
  // Gathers touch a new page with almost every row. This is only advice, so a refusal does not matter.
  if (alignment == kHugePage) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  bytes_in_use_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, bytes_in_use_);
  return memory;
}

void Context::release(void* memory, size_t bytes) noexcept {
  if (memory == nullptr) return;
  std::free(static_cast<void**>(memory)[-1]);
  bytes_in_use_ -= bytes;
}

size_t Context::free_bytes() const {
  constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min({number_in("/proc/meminfo", "MemAvailable:", kUnlimited / 1024) * 1024,
                   room(number_in("/sys/fs/cgroup/memory.max", "", kUnlimited),
                        number_in("/sys/fs/cgroup/memory.stat", "anon", 0)),
                   room(address_space.rlim_cur, number_in("/proc/self/status", "VmSize:", 0) * 1024)});
}

void Context::copy(void* to, const void* from, size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void* Context::scratch_bytes(size_t bytes) {
  if (scratch_in_use_ == scratch_.size()) scratch_.emplace_back();
  Buffer<char>& slot = scratch_[scratch_in_use_++];
  if (static_cast<size_t>(slot.size()) < bytes) {
    slot = {};
    slot = Buffer<char>(*this, static_cast<int64_t>(bytes));
  }
  return slot.data();
}

}  // namespace metafuse::cpu
