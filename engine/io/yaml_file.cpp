#include "engine/io/yaml_file.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "engine/error.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// At a comma outside all brackets yaml-cpp finds empty documents for ever, so LoadAll would fill the memory.
class StrayCommaGuard : public YAML::EventHandler {
 public:
  void check(const std::string& text) {
    std::istringstream input(text);
    for (YAML::Parser parser(input); parser.HandleNextDocument(*this);) continue;
  }

 private:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "a stray comma or other sign");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
  }
  void OnMapEnd() override {}

  int last_start_ = -1;
};

}  // namespace

YamlFile::YamlFile(const std::string& text, std::string origin) : origin_(std::move(origin)) {
  try {
    StrayCommaGuard().check(text);
    const std::vector<YAML::Node> documents = YAML::LoadAll(text);
    if (documents.size() > 1 && !documents[1].IsNull())
      refuse(documents[1],
             "a second YAML document starts here; a manifest is one, so delete the --- before it");
    if (!documents.empty()) root_ = documents[0];
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: this is not valid YAML ({}); check the brackets, and indent with spaces",
                     origin_, error.mark.line + 1, error.msg);
  }
}

void YamlFile::refuse(const YAML::Node& at, std::string_view message) const {
  throw InputError("{}:{}: {}", origin_, std::max(at.Mark().line, 0) + 1, message);
}

void YamlFile::check_keys(const YAML::Node& map, std::string_view what,
                          const std::vector<std::string>& known) const {
  if (!map.IsMap()) {
    refuse(map, fmt::format("{} must be `key: value` pairs, with a space after each colon{}", what,
                            known.empty() ? "" : "; its keys are " + listed(known)));
  }
  std::set<std::string> seen;
  for (const auto& entry : map) {
    const std::string key = entry.first.Scalar();
    if (!known.empty() && !std::ranges::contains(known, key))
      refuse(entry.first, fmt::format("{} is not a key of {}; {}", shown(key), what, suggestion(key, known)));
    if (!seen.insert(key).second)
      refuse(entry.first, fmt::format("{} is given twice; merge or delete one", shown(key)));
  }
}

std::string YamlFile::text(const YAML::Node& map, const char* key) const {
  const YAML::Node value = map[key];
  if (!value) refuse(map, fmt::format("`{}` is missing; add it", key));
  if (!value.IsScalar() || value.Scalar().empty())
    refuse(map, fmt::format("`{}` needs one value; give it one", key));
  return value.Scalar();
}

std::string YamlFile::text_or(const YAML::Node& map, const char* key, const std::string& otherwise) const {
  return map[key] ? text(map, key) : otherwise;
}

YAML::Node YamlFile::list(const YAML::Node& map, const char* key) const {
  const YAML::Node value = map[key];
  if (!value || value.IsNull()) return YAML::Node(YAML::NodeType::Sequence);
  if (!value.IsSequence()) refuse(value, fmt::format("`{}` must be a list; start each entry with '- '", key));
  return value;
}

}  // namespace metafuse
