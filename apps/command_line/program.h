// The flag parsing, messages and exit statuses that all programs share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace metafuse {

/// Binds flags to variables, whose values are the defaults. It keeps CLI11, which is slow to compile, in one
/// file.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  /// The heading in --help of the flags that follow.
  void group(const std::string& heading);

  /// A flag with no dashes is positional.
  void text(const char* flag, std::string& value, const std::string& help);
  void choice(const char* flag, std::string& value, const std::vector<std::string>& choices,
              const char* help);
  /// Values parted by commas.
  void list(const char* flag, std::vector<std::string>& values, const char* help);
  /// For int32_t, uint64_t and double.
  template <class Number>
  void number(const char* flag, Number& value, std::type_identity_t<Number> lowest,
              std::type_identity_t<Number> highest, const char* help);
  /// Bytes, written such as 2G.
  void size(const char* flag, std::uint64_t& value, const char* help);
  void toggle(const char* flag, bool& value, const char* help);
  void parsed(const char* flag, const std::function<void(const std::string&)>& take,
              const char* shown_default, const char* help);
  void require(const char* flag);
  /// Adds --config.
  void config_file();

  /// After parsing: whether the user gave a flag,
  bool given(const char* flag) const;
  /// whether on the command line itself,
  bool typed(const char* flag) const;
  /// what --config says under a name, or nothing,
  std::string configured(const std::string& name) const;
  /// and their values again, over any defaults that have been changed since.
  void reapply();
  /// Takes the flags that the user has not given from text that --config could hold.
  void fill_from(const std::string& config);

 private:
  CLI::App& app_;
};

/// Returns the exit status: 0 for success, 2 for bad input or usage, 1 for anything else.
int run_program(const char* name, const char* description, int argc, char** argv,
                const std::function<void(Flags&)>& add_flags, const std::function<void(Flags&)>& run);

}  // namespace metafuse
