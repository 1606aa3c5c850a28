#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>
#include <vector>

namespace metafuse {

/// One YAML document, whose values are read with checks that throw InputError with the line.
class YamlFile {
 public:
  /// `origin` is for messages.
  YamlFile(const std::string& text, std::string origin);

  const YAML::Node& root() const { return root_; }

  [[noreturn]] void refuse(const YAML::Node& at, std::string_view message) const;

  /// With no `known` keys, any key will do. yaml-cpp itself lets the first of two equal keys win in silence.
  void check_keys(const YAML::Node& map, std::string_view what, const std::vector<std::string>& known) const;

  std::string text(const YAML::Node& map, const char* key) const;
  std::string text_or(const YAML::Node& map, const char* key, const std::string& otherwise) const;
  /// Empty if the key is missing.
  YAML::Node list(const YAML::Node& map, const char* key) const;

 private:
  std::string origin_;
  YAML::Node root_;
};

}  // namespace metafuse
