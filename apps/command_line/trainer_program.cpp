#include "apps/command_line/trainer_program.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <CLI/CLI.hpp>
#include <sstream>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/models/model.h"

namespace metafuse {
namespace {

/// --config: a YAML or JSON mapping from flag names to values, or a run's metrics.json.
class YamlConfig final : public CLI::ConfigBase {
 public:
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
        if (entry.second.IsNull() || std::ranges::count(flags, name, &CLI::ConfigItem::name) > 0) {
          throw InputError("--config: line {}: give {} exactly one value", entry.first.Mark().line + 1, name);
        }
        flags.push_back({{},
                         name,
                         entry.second.IsSequence() ? entry.second.as<std::vector<std::string>>()
                                                   : std::vector{entry.second.as<std::string>()}});
      }
      return flags;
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

template <class Number>
void add_number(CLI::App& app, const char* flag, Number& value, std::type_identity_t<Number> lowest,
                std::type_identity_t<Number> highest, const char* help) {
  app.add_option(flag, value, help)->transform(within(lowest, highest));
}

std::array<double, 3> shares_in(const std::string& text) {
  std::array<double, 3> shares{};
  char first_mark = 0;
  char second_mark = 0;
  std::istringstream in(text);
  in >> shares[0] >> first_mark >> shares[1] >> second_mark >> shares[2];
  if (!in || !in.eof() || first_mark != ':' || second_mark != ':' || shares[0] <= 0 || shares[1] < 0 ||
      shares[2] < 0) {
    throw InputError("--split {} is not the training, validation and test shares, such as 7:1:2", text);
  }
  return shares;
}

void add_link_flags(CLI::App& app, Settings& settings) {
  app.add_option("--link", settings.link, "The relation to predict, in place of the manifest's");
  app.add_option_function<std::string>(
         "--split", [&settings](const std::string& text) { settings.split = shares_in(text); },
         "Training, validation and test shares, unless the manifest has its own split")
      ->default_str("7:1:2");
  add_number(app, "--supervision-share", settings.supervision_share, 0, 0.999,
             "Supervises this share of the training edges, and keeps it out of the message graph; 0 uses all "
             "for both");
  add_number(app, "--negatives", settings.negatives, 1, 1000,
             "Drawn for each positive in each epoch, unless the manifest gives them");
  add_number(app, "--top-k", settings.top_k, 0, INT32_MAX, "The k of recall@k and NDCG@k; 0 leaves them out");
}

void add_flags(CLI::App& app, Settings& settings) {
  app.option_defaults()->always_capture_default()->group("Data");
  app.add_option("--data", settings.data,
                 "demo, a public set's name, a manifest, or a folder that holds graph.yaml")
      ->required();
  if (settings.predicts == Predicts::nodes) {
    app.add_option("--target", settings.target, "The node type to classify, if several have labels");
  } else {
    add_link_flags(app, settings);
  }

  app.option_defaults()->group("Model");
  app.add_option("--model", settings.model)->check(CLI::IsMember(model_names()));
  app.add_option("--metapaths", settings.metapaths,
                 "In place of the manifest's, such as movie-actor-movie,MDM")
      ->delimiter(',')
      ->default_str("");
  app.add_option("--aggregator", settings.aggregator, "For HMSG's subgraphs between two node types")
      ->check(CLI::IsMember({"attention", "mean", "pool", "none"}));
  add_number(app, "--dim", settings.dim, 1, 1 << 16, "The width of the embeddings, over all heads");
  add_number(app, "--heads", settings.heads, 1, 1 << 16, "Attention heads");
  add_number(app, "--max-neighbours", settings.max_neighbours, 0, INT32_MAX,
             "Samples at most this many neighbours per node and metapath; 0 keeps all");

  add_number(app, "--walks", settings.walks, 1, 1 << 20,
             "Random walks from each node, for the walk models and for graphs with no features");
  add_number(app, "--walk-length", settings.walk_length, 2, 10'000, "Nodes in each walk");

  app.option_defaults()->group("Training");
  app.add_option("--recipe", settings.recipe, "A named set of hyper-parameters, which single flags override")
      ->check(CLI::IsMember({"paper"}));
  add_number(app, "--epochs", settings.epochs, 1, INT32_MAX - 1, "At most this many");
  add_number(app, "--patience", settings.patience, 0, INT32_MAX,
             "Stops after this many epochs with no lower validation loss; 0 never stops early");
  add_number(app, "--dropout", settings.dropout, 0, 0.999,
             "The share of features and attention weights to drop");
  add_number(app, "--lr", settings.learning_rate, 0, 1e30, "Adam's learning rate");
  add_number(app, "--weight-decay", settings.weight_decay, 0, 1e30, "L2 penalty, added to the gradient");
  add_number(app, "--seed", settings.seed, 0, INT64_MAX,
             "Decides the split, the first weights and every other draw");
  add_number(app, "--repeats", settings.repeats, 1, INT32_MAX, "Runs on seed, seed + 1, and so on");

  app.option_defaults()->group("Machine and output");
  app.add_option("--device", settings.device, "auto, cpu, cuda or cuda:N");
  add_number(app, "--threads", settings.threads, 0, 1024, "CPU threads; 0 takes every core");
  app.add_option("--memory-limit", settings.memory_limit,
                 "Such as 2G; the default is what the device has free")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE")
      ->default_str("");
  app.add_option("--out", settings.out, "The folder for the results");
  app.add_flag("--force", settings.force, "Replaces a finished run in --out");
  app.add_flag("--quiet", settings.quiet, "Shows no progress");
  app.set_config("--config", "",
                 "A YAML file of flags, or a run's metrics.json; the command line overrides it");
  app.config_formatter(std::make_shared<YamlConfig>());
  app.allow_config_extras(CLI::config_extras_mode::error);
}

std::string unknown_argument(const CLI::App& app) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) flags.push_back(option->get_name());
  const std::string first = app.remaining().front();
  return fmt::format("{} is not a flag; {}", shown(first), suggestion(first, flags));
}

}  // namespace

int run_trainer(const TrainerProgram& program, int argc, char** argv) {
  const auto fail = [&](int status, const std::string& message) {
    fmt::print(stderr, "{}: {}\n", program.name, message);
    return status;
  };
  Settings settings{program.predicts};
  CLI::App app(program.description, program.name);
  try {
    add_flags(app, settings);
    app.parse(argc, argv);
    program.run(settings);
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
