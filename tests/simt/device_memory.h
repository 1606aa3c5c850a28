// The emulated GPU's memory: one stretch of addresses that the host cannot touch.
#pragma once

#include <cstddef>
#include <map>

namespace metafuse::simt {

class DeviceMemory {
 public:
  static constexpr size_t kCapacity = size_t{4} << 30U;

  DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  /// Null if it does not fit. Every float of it is a NaN, and AddressSanitizer guards both its ends.
  void* allocate(size_t bytes);
  /// False if `memory` is not a live allocation.
  bool release(void* memory);
  size_t free_bytes() const { return kCapacity - live_bytes_; }

  /// Whether the bytes lie inside one live allocation.
  bool holds(const void* memory, size_t bytes) const;

  /// Memory is accessible only while the device works.
  void set_accessible(bool accessible) const;

 private:
  char* base_;
  size_t used_ = 0, live_bytes_ = 0;
  std::map<const char*, size_t> live_;
};

}  // namespace metafuse::simt
