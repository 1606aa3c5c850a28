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

Trainer::Trainer(Backend& backend, const Settings& settings, uint64_t seed, Ranks ranks)
    : backend_(backend),
      settings_(settings),
      state_(backend, std::vector<TrainingState>(1)),
      context_(backend, seed, &state_.data()->epochs_done, std::move(ranks)),
      squared_norm_(backend, 1) {}

void Trainer::allocate() {
  context_.parameters.allocate();
  for (Buffer<float>* buffer : {&means_, &squares_, &best_}) {
    *buffer = Buffer<float>(backend_, context_.parameters.values().size);
  }
}

void Trainer::take_steps(const Schedule& schedule) {
  const Parameters& parameters = context_.parameters;
  const auto steps = static_cast<int32_t>(schedule.steps.size());
  for (int32_t step = 0; step < steps; ++step) {
    const Stage stage(backend_, "training step");
    const auto [model, task] = schedule.steps[step];
    model->forward(Mode::training);
    task->training_loss(step_losses_.data() + step);
    model->backward();
    context_.ranks.sum(parameters.gradients(), task->rank_weight(context_.ranks));
    context_.ranks.sum(step_losses_.view().slice(step, 1), task->rank_weight(context_.ranks));
    Adam update{parameters.values(),
                parameters.gradients(),
                means_,
                squares_,
                static_cast<float>(settings_.learning_rate),
                static_cast<float>(settings_.weight_decay),
                context_.step(),
                steps,
                step};
    if (settings_.clip > 0) {
      backend_.run(SumSquares{parameters.gradients(), squared_norm_.data()});
      update.squared_norm = squared_norm_.data();
      update.most_norm = static_cast<float>(settings_.clip);
    }
    backend_.run(update);
    schedule.steps[(step + 1) % steps].model->refresh();
  }
}

void Trainer::end_epoch(const Schedule& schedule, bool validates, bool is_due) {
  const Stage stage(backend_, "validation");
  EndEpoch booking{.state = state_.data(),
                   .patience = settings_.patience,
                   .validated = validates,
                   .step_losses = step_losses_,
                   .between_validations = validates && !is_due};
  if (validates && is_due) {
    const auto [model, task] = schedule.validation;
    if (model != schedule.steps.front().model) model->refresh();
    model->forward(Mode::evaluation);
    task->validation_loss(&state_.data()->current.validation);
    context_.ranks.sum({&state_.data()->current.validation, 1}, task->rank_weight(context_.ranks));
    booking.parameters = context_.parameters.values();
    booking.best = best_;
  }
  backend_.run(booking);
}

TrainingHistory Trainer::train(const Schedule& schedule,
                               const std::function<void(const TrainingHistory&)>& observe,
                               TrainingHistory history) {
  // With nothing to learn, one epoch measures the losses.
  const int32_t epochs = best_.size() > 0 ? settings_.epochs : 1;
  const int32_t interval = best_.size() > 0 ? settings_.validate_every : 1;
  const bool validates = schedule.validation.task->has_validation() && epochs >= interval;
  const auto is_due = [&](int64_t epoch) { return validates && (epoch % interval == 0 || epoch == epochs); };
  const bool ends_alike = !validates || (interval == 1 && !schedule.validation.task->validation_waits());

  step_losses_ = {backend_, std::ssize(schedule.steps)};
  if (history.losses.empty()) context_.parameters.initialise(context_.seed);
  history.validated = validates;
  TrainingState state{static_cast<int32_t>(history.losses.size()), history.best_epoch};
  state.best_loss = history.best_validation();
  backend_.upload(state_.data(), &state, sizeof state);
  const bool was_finished = history.finished;
  schedule.steps.front().model->refresh();
  const std::function<void()> replay = backend_.record([&] {
    take_steps(schedule);
    if (ends_alike) end_epoch(schedule, validates, true);
  });

  std::vector<double> epoch_ms;
  for (int32_t batch = 1; !history.finished;) {
    batch = std::min(batch, epochs - state.epochs_done);
    const auto start = std::chrono::steady_clock::now();
    for (int32_t queued = 1; queued <= batch; ++queued) {
      const Stage stage(backend_, "epoch");
      replay();
      if (!ends_alike) end_epoch(schedule, validates, is_due(state.epochs_done + queued));
    }
    backend_.download(&state, state_.data(), sizeof state);
    const double each_ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / batch;
    while (std::ssize(history.losses) < state.epochs_done) {
      EpochLosses& losses =
          history.losses.emplace_back(state.history[history.losses.size() % TrainingState::kHistory]);
      if (!is_due(std::ssize(history.losses))) losses.validation = NAN;
      epoch_ms.push_back(each_ms);
    }
    history.best_epoch = state.best_epoch;
    history.finished = state.status != TrainingStatus::running || state.epochs_done >= epochs;
    if (!history.finished) observe(history);
    batch =
        static_cast<int32_t>(std::clamp<double>(kMillisecondsPerLook / each_ms, 1, TrainingState::kHistory));
    context_.ranks.follow_first(batch);
  }
  if (state.status == TrainingStatus::diverged) {
    throw Diverged(
        fmt::format("the loss became NaN or infinite in epoch {} on seed {}; lower --lr, or scale down very "
                    "large features",
                    state.epochs_done, context_.seed));
  }
  if (!was_finished) history.median_epoch_ms = median_of(std::move(epoch_ms));

  if (validates && !was_finished)
    backend_.copy(context_.parameters.values().data, best_.data(), best_.size() * sizeof(float));
  schedule.validation.model->refresh();
  schedule.validation.model->forward(Mode::evaluation);
  schedule.validation.model->end_together();
  backend_.synchronise();
  for (Buffer<float>* buffer : {&means_, &squares_, &best_}) *buffer = {};
  return history;
}

std::vector<View<float>> Trainer::state_of(const TrainingHistory& history) const {
  if (history.finished) return {context_.parameters.values()};
  return {context_.parameters.values(), means_, squares_, history.validated ? best_.view() : View<float>()};
}

}  // namespace metafuse
