#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace metafuse {

/// A fault in the user's files or flags, for exit status 2. The message gives the place and the remedy.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace metafuse
