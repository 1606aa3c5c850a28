#include "engine/train/trainer.h"

#include <chrono>

#include "kernels/adam.h"

namespace metafuse {
namespace {

/// Short epochs are queued for about this long between looks at their losses, so that a GPU never idles.
constexpr double kMillisecondsPerLook = 4;

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

Trainer::Trainer(Backend& backend, const Settings& settings, uint64_t seed)
    : backend_(backend),
      settings_(settings),
      state_(backend, std::vector<TrainingState>(1)),
      context_(backend, seed, &state_.data()->epochs_done) {}

void Trainer::allocate() {
  context_.parameters.allocate();
  for (Buffer<float>* buffer : {&means_, &squares_, &best_}) {
    *buffer = Buffer<float>(backend_, context_.parameters.values().size);
  }
}

void Trainer::run_epoch(Model& model, Task& task) {
  const Parameters& parameters = context_.parameters;
  EpochLosses* losses = &state_.data()->current;
  {
    const Stage stage(backend_, "training step");
    model.forward(Mode::training);
    task.training_loss(&losses->training);
    model.backward();
    backend_.run(Adam{parameters.values(), parameters.gradients(), means_, squares_,
                      static_cast<float>(settings_.learning_rate), static_cast<float>(settings_.weight_decay),
                      context_.step()});
    model.refresh();
  }
  const Stage stage(backend_, "validation");
  if (task.has_validation()) {
    model.forward(Mode::evaluation);
    task.validation_loss(&losses->validation);
  }
  backend_.run(
      EndEpoch{state_.data(), settings_.patience, task.has_validation(), parameters.values(), best_});
}

TrainingHistory Trainer::train(Model& model, Task& task,
                               const std::function<void(const TrainingHistory&)>& observe) {
  context_.parameters.initialise(context_.seed);
  model.refresh();
  const std::function<void()> epoch = backend_.record([&] { run_epoch(model, task); });

  TrainingHistory history{.validated = task.has_validation()};
  TrainingState state;
  std::vector<double> epoch_ms;
  // With nothing to learn, one epoch measures the losses.
  const int32_t epochs = best_.size() > 0 ? settings_.epochs : 1;
  for (int32_t batch = 1; state.status == TrainingStatus::running && state.epochs_done < epochs;) {
    batch = std::min(batch, epochs - state.epochs_done);
    const auto start = std::chrono::steady_clock::now();
    for (int32_t queued = 0; queued < batch; ++queued) {
      const Stage stage(backend_, "epoch");
      epoch();
    }
    backend_.download(&state, state_.data(), sizeof state);
    const double each_ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / batch;
    while (std::ssize(history.losses) < state.epochs_done) {
      history.losses.push_back(state.history[history.losses.size() % TrainingState::kHistory]);
      epoch_ms.push_back(each_ms);
    }
    history.best_epoch = state.best_epoch;
    observe(history);
    batch =
        static_cast<int32_t>(std::clamp<double>(kMillisecondsPerLook / each_ms, 1, TrainingState::kHistory));
  }
  if (state.status == TrainingStatus::diverged) {
    throw std::runtime_error(
        fmt::format("the loss became NaN or infinite in epoch {} on seed {}; lower --lr, or scale down very "
                    "large features",
                    state.epochs_done, context_.seed));
  }
  history.median_epoch_ms = median_of(std::move(epoch_ms));

  backend_.copy(context_.parameters.values().data, best_.data(), best_.size() * sizeof(float));
  model.refresh();
  model.forward(Mode::evaluation);
  return history;
}

}  // namespace metafuse
