// What lets epochs run without the host: memory, replay, and early stopping on the device.
#include "kernels/end_epoch.h"
#include "tests/kernels/agreement.h"
#include "tests/reference/link_cases.h"
#include "tests/reference/relation_cases.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(BackendMemory);
MF_SUITE_ON_EACH_BACKEND(Replay);
MF_SUITE_ON_EACH_BACKEND(EndEpochOp);

TEST_P(BackendMemory, StartsZeroedEvenWhenReused) {
  for (int round = 0; round < 2; ++round) {
    const Buffer<int32_t> buffer(backend(), 1000);
    EXPECT_EQ(download(backend(), buffer.view()), std::vector<int32_t>(1000));
    backend().upload(buffer.data(), std::vector<int32_t>(1000, -1).data(), 1000 * sizeof(int32_t));
  }
  EXPECT_GE(backend().peak_bytes(), 1000 * sizeof(int32_t));
  EXPECT_EQ(backend().allocate(0), nullptr);
}

TEST_P(BackendMemory, CopiesInOrder) {
  const Buffer<int32_t> from(backend(), std::vector{1, 2, 3, 4});
  const Buffer<int32_t> to(backend(), 4);
  backend().copy(to.data() + 1, from.data(), 3 * sizeof(int32_t));
  backend().copy(from.data() + 1, to.data(), 2 * sizeof(int32_t));
  EXPECT_EQ(download(backend(), to.view()), (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(download(backend(), from.view()), (std::vector{1, 0, 1, 4}));
}

/// The reference's masks are those of one step, so the replay at that step must agree and no other may.
template <class Case>
void expect_fresh_masks(Backend& backend, const Case& shape) {
  Trial trial(backend);
  TrainingState* state = trial.put(std::vector<TrainingState>(1)).data;
  trial.follow_step(&state->epochs_done);
  shape.set_up(trial);
  const auto epoch = backend.record([&] {
    backend.run(EndEpoch{.state = state});
    trial.run();
  });
  for (int32_t step = 1; step <= Trial::kStep + 1; ++step) {
    epoch();
    EXPECT_EQ(trial.faults().empty(), step == Trial::kStep) << "step " << step << '\n' << trial.faults();
  }
}

TEST_P(Replay, DropoutDrawsFreshMasks) { expect_fresh_masks(backend(), DropoutCase{19, 33, 0.5F}); }

TEST_P(Replay, AttentionDrawsFreshMasks) {
  expect_fresh_masks(backend(),
                     AttentionCase{.subgraphs = {{uniform_graph(21, 21, 3), true}}, .layout = {4}});
}

TEST_P(Replay, SampleDrawsFreshTriples) {
  expect_fresh_masks(backend(), SampleCase{{0, 50}, 3, 90, 20, 10, 2});
}

/// A replay must give the bytes of a first run, whatever that left in the back end's scratch memory.
template <class Case>
bool replays_exactly(Backend& backend, const Case& shape) {
  Trial trial(backend);
  shape.set_up(trial);
  const auto replay = backend.record([&] { trial.run(); });
  replay();
  const auto first = trial.result_bits();
  replay();
  replay();
  return trial.faults().empty() && trial.result_bits() == first;
}

TEST_P(Replay, RepeatsEveryOperationOfAnEpoch) {
  const HostCsr graph = power_law_graph(37, 23, 4);
  EXPECT_TRUE(replays_exactly(backend(), AttentionCase{.subgraphs = {{graph}}, .layout = {3}}));
  EXPECT_TRUE(replays_exactly(backend(), AggregateCase{graph, 33, {3}}));
  EXPECT_TRUE(replays_exactly(backend(), MaxPoolCase{graph, 33, {3}}));
  EXPECT_TRUE(replays_exactly(backend(), SparseMatMulCase{graph, 33, 3}));
  EXPECT_TRUE(replays_exactly(backend(), MatMulCase{7, 600, 33, Transposed::a, true}));
  EXPECT_TRUE(replays_exactly(backend(), SumRowsCase{600, 33}));
  EXPECT_TRUE(replays_exactly(backend(), ScoreViewsCase{3, 50, 33, 31}));
  EXPECT_TRUE(replays_exactly(backend(), MixViewsCase{3, 50, 33}));
  EXPECT_TRUE(replays_exactly(backend(), LabelLossCase{600, 3}));
  EXPECT_TRUE(replays_exactly(backend(), PairLossCase{scrambled(graph), 33, {3}}));
  EXPECT_TRUE(replays_exactly(backend(), TransposeCase{scrambled(graph)}));
  EXPECT_TRUE(replays_exactly(backend(), TypedMatMulCase{transposed(graph), 4, 3, 2, {3, 5}}));
  EXPECT_TRUE(replays_exactly(backend(), PlanCase{skewed_triples(90, 23, 5, 37), 23, 5, 37}));
  EXPECT_TRUE(replays_exactly(backend(), TripleLossCase{skewed_triples(40, 9, 2, 9), 9, 2, 7, 3}));
  EXPECT_TRUE(replays_exactly(backend(), SumSquaresCase{9600}));
  EXPECT_TRUE(replays_exactly(backend(), RankCase{graph, 3, 5}));
}

struct Stopped {
  TrainingState state;
  std::vector<float> best;
};

constexpr int64_t kParameterCount = 1040;

/// Ends an epoch for each validation loss. Every parameter holds its epoch's number, counted from 1.
Stopped end_epochs(Backend& backend, const std::vector<float>& losses, int32_t patience,
                   bool validated = true) {
  const Buffer<TrainingState> state(backend, std::vector<TrainingState>(1));
  const Buffer<float> parameters(backend, kParameterCount);
  const Buffer<float> best(backend, kParameterCount);
  const auto end_epoch =
      backend.record([&] { backend.run(EndEpoch{state.data(), patience, validated, parameters, best}); });
  float epoch = 0;
  for (const float loss : losses) {
    const std::vector<float> values(kParameterCount, ++epoch);
    const EpochLosses current{.training = epoch, .validation = loss};
    backend.upload(parameters.data(), values.data(), values.size() * sizeof(float));
    backend.upload(&state.data()->current, &current, sizeof current);
    end_epoch();
  }
  return {download(backend, state.view())[0], download(backend, best.view())};
}

TEST_P(EndEpochOp, KeepsTheBestEpochAndStopsForGood) {
  struct Course {
    std::vector<float> losses;
    int32_t patience;
    bool validated;
    int32_t epochs_done, best_epoch;
    TrainingStatus status;
  };
  const std::vector<Course> courses{{{5, 4, 3, 4, 5, 6}, 0, true, 6, 3, TrainingStatus::running},
                                    {{5, 4, 3, 4, 3, 1}, 2, true, 5, 3, TrainingStatus::out_of_patience},
                                    {{5, 6, 4, 6, 3, 6}, 2, true, 6, 5, TrainingStatus::running},
                                    {{1, 2, 3, 4}, 2, false, 4, 4, TrainingStatus::running},
                                    {{5, 4, NAN, 1}, 9, true, 3, 2, TrainingStatus::diverged},
                                    {{5, INFINITY, 1}, 0, true, 2, 1, TrainingStatus::diverged}};
  for (const Course& course : courses) {
    SCOPED_TRACE(testing::PrintToString(course.losses));
    const auto [state, best] = end_epochs(backend(), course.losses, course.patience, course.validated);
    EXPECT_EQ(state.epochs_done, course.epochs_done);
    EXPECT_EQ(state.best_epoch, course.best_epoch);
    EXPECT_EQ(state.status, course.status);
    EXPECT_EQ(best, std::vector(kParameterCount, static_cast<float>(course.best_epoch)));
  }
}

TEST_P(EndEpochOp, AveragesStepsAndWaitsForTheNextValidation) {
  const Buffer<TrainingState> state(backend(), std::vector<TrainingState>(1));
  const auto end_epoch = [&](const std::vector<float>& step_losses, bool between_validations) {
    const Buffer<float> losses(backend(), step_losses);
    backend().run(EndEpoch{.state = state.data(),
                           .patience = 1,
                           .step_losses = losses,
                           .between_validations = between_validations});
    return download(backend(), state.view())[0];
  };
  EXPECT_EQ(end_epoch({1, 2, 6}, true).best_epoch, 0);
  EXPECT_EQ(end_epoch({1}, false).best_epoch, 2);
  const TrainingState waiting = end_epoch({1}, true);
  EXPECT_EQ(waiting.history[0].training, 3);
  EXPECT_EQ(waiting.epochs_done, 3);
  EXPECT_EQ(waiting.status, TrainingStatus::running);
  EXPECT_EQ(end_epoch({1, NAN}, true).status, TrainingStatus::diverged);
}

TEST_P(EndEpochOp, HistoryIsARing) {
  constexpr int32_t kEpochs = TrainingState::kHistory + 2;
  const TrainingState state = end_epochs(backend(), std::vector(kEpochs, 1.0F), 0).state;
  for (int32_t epoch = 2; epoch < kEpochs; ++epoch) {
    EXPECT_EQ(state.history[epoch % TrainingState::kHistory].training, static_cast<float>(epoch + 1));
  }
}

}  // namespace
}  // namespace metafuse::reference
