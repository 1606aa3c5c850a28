// Checks each kernel against the reference, then times it and compares that with the device's ceilings.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <optional>
#include <thread>

#include "bench/ceilings.h"
#include "bench/workloads.h"
#include "kernels/devices.h"

namespace metafuse::bench {
namespace {

struct Options {
  std::string device = "cpu";
  int threads = static_cast<int>(std::thread::hardware_concurrency());
  int32_t nodes = 20'000;
  bool check_only = false, name_device = false;
};

/// A workload that has been run once and judged.
struct Checked {
  Checked(Backend& backend, const Workload& source)
      : workload(&source), trial(backend), work(source.set_up(trial)) {
    trial.run();
    faults = trial.faults();
    if (!faults.empty()) fmt::print(stderr, "{} is wrong:\n{}", source.name, faults);
  }

  const Workload* workload;
  reference::Trial trial;
  Work work;
  std::string faults;
};

class Timer {
 public:
  Timer(Backend& backend, Ceilings ceilings) : backend_(backend), ceilings_(std::move(ceilings)) {}

  bool all_right() const { return all_right_; }

  void time(benchmark::State& state, const Workload& workload) {
    // Google Benchmark calls several times to settle its count, and the reference is slow.
    if (!current_ || current_->workload != &workload) current_.emplace(backend_, workload);
    const Checked& checked = *current_;
    if (!checked.faults.empty()) {
      all_right_ = false;
      state.SkipWithError("disagrees with the reference");
      return;
    }
    report(state, checked.work, seconds_per_run(state, checked));
  }

 private:
  /// An epoch's kernels are replayed in batches, as they are in training, so that one wait serves several.
  double seconds_per_run(benchmark::State& state, const Checked& checked) {
    const bool in_epoch = checked.workload->in_epoch;
    const int batch = in_epoch ? 8 : 1;
    std::function<void()> run = [&] {
      for (int i = 0; i < batch; ++i) checked.trial.run();
    };
    if (in_epoch) run = backend_.record(run);
    run();
    run();  // The second call is the one that captures a graph.
    backend_.synchronise();
    const auto start = std::chrono::steady_clock::now();
    while (state.KeepRunningBatch(batch)) {
      run();
      backend_.synchronise();
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / static_cast<double>(state.iterations());
  }

  void report(benchmark::State& state, const Work& work, double seconds) const {
    for (const auto& [name, amount] :
         {std::pair{"edges", work.edges}, {"FLOP", work.flops}, {"bytes", work.bytes}}) {
      if (amount == 0) continue;
      state.counters[name] = {static_cast<double>(amount), benchmark::Counter::kIsIterationInvariantRate};
    }
    const double bandwidth = ceilings_.bytes_per_second(work.bytes);
    const double moving = static_cast<double>(work.bytes) / bandwidth;
    const double computing = static_cast<double>(work.flops) / ceilings_.flops_per_second;
    const std::string ceiling = moving > computing
                                    ? fmt::format("{:.0f} GB/s", bandwidth / 1e9)
                                    : fmt::format("{:.0f} GFLOP/s", ceilings_.flops_per_second / 1e9);
    state.SetLabel(
        fmt::format("{:.1f} % of the {} ceiling", 100 * std::max(moving, computing) / seconds, ceiling));
  }

  Backend& backend_;
  Ceilings ceilings_;
  std::optional<Checked> current_;
  bool all_right_ = true;
};

std::unique_ptr<Backend> open_device(const Options& options) {
  if (options.device == "cpu") return open_cpu(options.threads);
  OpenedGpu gpu = open_gpu(0);
  if (!gpu.backend) throw std::runtime_error("there is no GPU: " + gpu.why_not);
  return std::move(gpu.backend);
}

bool check_all(Backend& backend, const std::vector<Workload>& all) {
  const auto right = std::ranges::count_if(
      all, [&](const Workload& workload) { return Checked(backend, workload).faults.empty(); });
  fmt::print("{}: {} of {} workloads agree with the reference\n", backend.name(), right, all.size());
  return right == std::ssize(all);
}

bool time_all(Backend& backend, const std::vector<Workload>& all, const Options& options) {
  Timer timer(backend,
              options.device == "cpu" ? cpu_ceilings(backend, options.threads) : gpu_ceilings(backend));
  for (const Workload& workload : all) {
    benchmark::RegisterBenchmark(workload.name.c_str(),
                                 [&](benchmark::State& state) { timer.time(state, workload); })
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::AddCustomContext("device", backend.name());
  benchmark::AddCustomContext("nodes", std::to_string(options.nodes));
  return benchmark::RunSpecifiedBenchmarks() > 0 && timer.all_right();
}

/// `arguments` starts with the program's name, which Google Benchmark goes on pointing at.
bool pass_on_to_google_benchmark(std::vector<char*> arguments, std::vector<std::string> flags) {
  for (std::string& flag : flags) arguments.push_back(flag.data());
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  return !benchmark::ReportUnrecognizedArguments(count, arguments.data());
}

int run_program(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Checks and times each kernel. Google Benchmark's flags, such as --benchmark_filter, work too.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device)->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--threads", options.threads, "On the CPU")->check(CLI::Range(1, 4096));
  app.add_option("--nodes", options.nodes, "Of the sparse graphs")->check(CLI::Range(100, 10'000'000));
  app.add_flag("--check-only", options.check_only, "Run and check everything once, and time nothing");
  app.add_flag("--name-device", options.name_device, "Only open the device and print its name");
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!pass_on_to_google_benchmark({argv[0]}, app.remaining())) return 2;
  const auto backend = open_device(options);
  if (options.name_device) {
    fmt::print("device: {}\n", backend->name());
    return 0;
  }
  const std::vector<Workload> all = workloads(options.nodes);
  const bool right = options.check_only ? check_all(*backend, all) : time_all(*backend, all, options);
  return right ? 0 : 1;
}

}  // namespace
}  // namespace metafuse::bench

int main(int argc, char** argv) {
  try {
    return metafuse::bench::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
