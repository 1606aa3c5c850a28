#include "apps/command_line/program.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <sstream>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// --config: a YAML or JSON mapping from flag names to values, or a run's metrics.json.
class YamlConfig final : public CLI::ConfigBase {
 public:
  mutable std::vector<CLI::ConfigItem> last_read;

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    try {
      const YAML::Node document = YAML::Load(input);
      if (!document.IsMap())
        throw InputError("--config: write one `flag: value` on each line, such as `epochs: 200`");
      std::vector<CLI::ConfigItem> flags;
      for (const auto& entry : document["config"] ? document["config"] : document) {
        auto name = entry.first.as<std::string>();
        std::ranges::replace(name, '_', '-');
        if (entry.second.IsMap()) {
          throw InputError("--config: line {}: {} is no flag's value; a graph's manifest goes to --data",
                           entry.first.Mark().line + 1, name);
        }
        if (entry.second.IsNull() || std::ranges::contains(flags, name, &CLI::ConfigItem::name)) {
          throw InputError("--config: line {}: give {} exactly one value", entry.first.Mark().line + 1, name);
        }
        flags.push_back({{},
                         name,
                         entry.second.IsSequence() ? entry.second.as<std::vector<std::string>>()
                                                   : std::vector{entry.second.as<std::string>()}});
      }
      return last_read = flags;
    } catch (const YAML::Exception& error) {
      throw InputError("--config: line {}: {}; write one `flag: value` on each line", error.mark.line + 1,
                       error.msg);
    }
  }
};

/// Unlike CLI::Range, this refuses a NaN, and reads 010 as ten.
template <class Number>
CLI::Validator within(Number lowest, Number highest) {
  return {
      [=](std::string& text) {
        const auto value = [&] {
          if constexpr (std::is_integral_v<Number>)
            return parse_integer(text);
          else
            return parse_number(text);
        }();
        using Parsed = decltype(value)::value_type;
        if (!value || !(*value >= static_cast<Parsed>(lowest) && *value <= static_cast<Parsed>(highest))) {
          return fmt::format("{} is not a {}number from {} to {}", text,
                             std::is_integral_v<Number> ? "whole " : "", lowest, highest);
        }
        text = fmt::to_string(*value);
        return std::string();
      },
      ""};
}

std::string unknown_argument(const CLI::App& app) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) flags.push_back(option->get_name());
  const std::string first = app.remaining().front();
  return fmt::format("{} is not a flag; {}", shown(first), suggestion(first, flags));
}

}  // namespace

void Flags::group(const std::string& heading) { app_.option_defaults()->group(heading); }

void Flags::text(const char* flag, std::string& value, const std::string& help) {
  app_.add_option(flag, value, help);
}

void Flags::choice(const char* flag, std::string& value, const std::vector<std::string>& choices,
                   const char* help) {
  app_.add_option(flag, value, help)->check(CLI::IsMember(choices));
}

void Flags::list(const char* flag, std::vector<std::string>& values, const char* help) {
  app_.add_option(flag, values, help)->delimiter(',')->default_str("");
}

template <class Number>
void Flags::number(const char* flag, Number& value, std::type_identity_t<Number> lowest,
                   std::type_identity_t<Number> highest, const char* help) {
  app_.add_option(flag, value, help)->transform(within(lowest, highest));
}

template void Flags::number(const char*, std::int32_t&, std::int32_t, std::int32_t, const char*);
template void Flags::number(const char*, std::uint64_t&, std::uint64_t, std::uint64_t, const char*);
template void Flags::number(const char*, double&, double, double, const char*);

void Flags::size(const char* flag, std::uint64_t& value, const char* help) {
  app_.add_option(flag, value, help)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE")
      ->default_str("");
}

void Flags::toggle(const char* flag, bool& value, const char* help) { app_.add_flag(flag, value, help); }

void Flags::parsed(const char* flag, const std::function<void(const std::string&)>& take,
                   const char* shown_default, const char* help) {
  app_.add_option_function<std::string>(flag, take, help)->default_str(shown_default);
}

void Flags::require(const char* flag) { app_.get_option(flag)->required(); }

void Flags::config_file() {
  app_.set_config("--config", "",
                  "A YAML file of flags, or a run's metrics.json; the command line overrides it");
  app_.config_formatter(std::make_shared<YamlConfig>());
  app_.allow_config_extras(CLI::config_extras_mode::error);
}

bool Flags::given(const char* flag) const {
  const CLI::Option* option = app_.get_option_no_throw(flag);
  return option != nullptr && option->count() > 0;
}

bool Flags::typed(const char* flag) const {
  return std::ranges::contains(app_.parse_order(), app_.get_option_no_throw(flag));
}

std::string Flags::configured(const std::string& name) const {
  const auto& items = std::static_pointer_cast<YamlConfig>(app_.get_config_formatter())->last_read;
  const auto found = std::ranges::find(items, name, &CLI::ConfigItem::name);
  return found == items.end() || found->inputs.empty() ? "" : found->inputs.front();
}

void Flags::reapply() {
  for (CLI::Option* option : app_.get_options()) {
    if (option->count() > 0) option->run_callback();
  }
}

void Flags::fill_from(const std::string& config) {
  std::istringstream text(config);
  app_.parse_from_stream(text);
}

int run_program(const char* name, const char* description, int argc, char** argv,
                const std::function<void(Flags&)>& add_flags, const std::function<void(Flags&)>& run) {
  const auto fail = [&](int status, const std::string& message) {
    fmt::print(stderr, "{}: {}\n", name, message);
    return status;
  };
  // A write past a limit on file sizes then fails with a message, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  CLI::App app(description, name);
  app.option_defaults()->always_capture_default();
  try {
    Flags flags(app);
    add_flags(flags);
    app.parse(argc, argv);
    run(flags);
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0 ? 0
                                                                : fail(1, "cannot write to standard output");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ConfigError& error) {
    // CLI11 words this for INI files; the key is its last word.
    const std::string message = error.what();
    return fail(
        2, fmt::format("--config: {} is not a flag; see --help", message.substr(message.rfind(' ') + 1)));
  } catch (const CLI::ExtrasError&) {
    return fail(2, unknown_argument(app));
  } catch (const CLI::ParseError& error) {
    return fail(2, fmt::format("{}; see --help", error.what()));
  } catch (const InputError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(
        1,
        "out of memory; lower --dim, use fewer metapaths, or sample their neighbours with --max-neighbours");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}

}  // namespace metafuse
