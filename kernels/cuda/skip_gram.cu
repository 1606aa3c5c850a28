// A team takes each position's gradients, and lists the rows that it uses. A stable sort brings the uses of
// a row together, and a sweep over them moves that row of both tables. Nothing depends on the tables' size
// but the length of the sort's keys.
#include "kernels/cuda/operations.h"
#include "kernels/cuda/scan.h"
#include "kernels/cuda/sweep.h"
#include "kernels/cuda/team.h"
#include "kernels/skip_gram.h"

namespace metafuse::gpu {
namespace {

/// Use number position · kUsesPerPosition is the position's token, and its negatives follow.
constexpr int32_t kUsesPerPosition = 1 + SkipGram::kNegatives;

/// A row for each position, but for the weights.
struct PositionGradients {
  Matrix<float> of_input, of_output;  ///< Of the token's own two rows.
  Matrix<float> input;                ///< A copy, so that both tables can move in one launch.
  float* weights;                     ///< Of each use. A negative's gradient is its weight times `input`.
};

/// The row that the uses of a position past the end of its walk name. It sorts last.
MF_HOST_DEVICE int32_t no_row(const SkipGram& op) { return static_cast<int32_t>(op.inputs.rows); }

/// Adds the gradient, by `own`, of log σ(⟨own, table[token]⟩) for each token in the window that starts next
/// to `at` and runs in `direction`, if is_paired(its position, its distance). Returns how many that was.
template <class IsPaired>
__device__ int32_t add_window(Octet& gradient, const HeldRow& own, Matrix<float> table,
                              View<const int32_t> walk, int32_t at, int32_t direction, IsPaired is_paired) {
  int32_t tokens[SkipGram::kWindow];
  for (int32_t k = 0; k < SkipGram::kWindow; ++k) {
    const int32_t other = at + direction * (k + 1);
    tokens[k] = other >= 0 && other < walk.size && is_paired(other, k + 1) ? walk[other] : kEndOfWalk;
  }
  Compared others[SkipGram::kWindow] = {};  // Those that stay zero add nothing.
  int32_t count = 0;
  for (int32_t k = 0; k < SkipGram::kWindow; ++k) {
    if (tokens[k] == kEndOfWalk) continue;
    others[k] = own.fetch(table.row(tokens[k]));
    ++count;
  }
  const auto dots = own.dots(others);
  for (int32_t k = 0; k < SkipGram::kWindow; ++k) gradient.add(sigmoid(-dots[k]), others[k].values);
  return count;
}

// A pair is scored from both its ends, which costs less than a launch to hand the score over.
__global__ void __launch_bounds__(kBlockThreads, 2)
    take_gradients_team_per_position(SkipGram op, RowTeams teams, PositionGradients out, int32_t* used_rows,
                                     int32_t* use_numbers) {
  const auto [position, lane] = row_and_lane(teams.lanes);
  if (position >= out.input.rows) return;
  const int32_t walk_index = static_cast<int32_t>(position) / op.tokens.columns;
  const int32_t at = static_cast<int32_t>(position) % op.tokens.columns;
  const View<const int32_t> walk{op.tokens.row(walk_index), op.tokens.columns};
  const auto list_use = [&, first = static_cast<int32_t>(position) * kUsesPerPosition, lists = lane == 0](
                            int32_t index, int32_t row, float weight) {
    if (!lists) return;
    used_rows[first + index] = row;
    use_numbers[first + index] = first + index;
    out.weights[first + index] = weight;
  };
  const int32_t token = walk[at];
  if (token == kEndOfWalk) {
    for (int32_t index = 0; index < kUsesPerPosition; ++index) list_use(index, no_row(op), 0);
    return;
  }
  const uint32_t key = op.walk_key(walk_index);

  const HeldRow output(teams, lane, op.outputs.row(token));
  const auto reaches_here = [key](int32_t other, int32_t distance) {
    return distance <= SkipGram::reach(key, other);
  };
  Octet gradient{};
  for (int32_t direction = -1; direction <= 1; direction += 2) {
    add_window(gradient, output, op.inputs, walk, at, direction, reaches_here);
  }
  output.store(out.of_output.row(position), gradient);
  list_use(0, token, 1);

  const HeldRow input(teams, lane, op.inputs.row(token));
  const auto is_context = [reach = SkipGram::reach(key, at)](int32_t /*other*/, int32_t distance) {
    return distance <= reach;
  };
  gradient = {};
  int32_t contexts = 0;
  for (int32_t direction = -1; direction <= 1; direction += 2) {
    contexts += add_window(gradient, input, op.outputs, walk, at, direction, is_context);
  }
  int32_t drawn[SkipGram::kNegatives];
  Compared negatives[SkipGram::kNegatives];
  for (int32_t m = 0; m < SkipGram::kNegatives; ++m) drawn[m] = op.negative(key, at, m);
  for (int32_t m = 0; m < SkipGram::kNegatives; ++m) negatives[m] = input.fetch(op.outputs.row(drawn[m]));
  const auto dots = input.dots(negatives);
  for (int32_t m = 0; m < SkipGram::kNegatives; ++m) {
    const float weight = static_cast<float>(-contexts) * sigmoid(dots[m]);
    gradient.add(weight, negatives[m].values);
    list_use(1 + m, drawn[m], weight);
  }
  input.store(out.of_input.row(position), gradient);
  input.store(out.input.row(position), input.values());
}

/// Makes a Csr with a list for each sorted use: all the uses of its row if it is the first, else none.
__global__ void find_runs_thread_per_use(View<const int32_t> sorted_rows, int32_t end_row, int64_t* offsets) {
  const int64_t index = thread_index();
  if (index > sorted_rows.size) return;
  const int64_t next_row = index == 0 ? 0 : int64_t{sorted_rows[index - 1]} + 1;
  offsets[index] = count_below(sorted_rows, smaller<int64_t>(next_row, end_row));
}

/// A lane owns four columns of both tables.
struct UpdateSweep {
  struct Job {
    PositionGradients gradients;
    const int32_t* sorted_rows;
    float rate;
    Matrix<float> inputs, outputs;
  };

  struct Edge {
    Quad of_input, of_output;
    float weight;
    bool is_token;
  };

  struct Sum {
    QuadPair gradients;  ///< Of the input and of the output.
    int32_t tokens, uses;

    __device__ void merge(const Sum& later) {
      gradients += later.gradients;
      tokens += later.tokens;
      uses += later.uses;
    }
  };

  const Job& job;
  int32_t first_use, lane;

  __device__ Edge load(int32_t use) const {
    const PositionGradients& from = job.gradients;
    const int64_t row = use / kUsesPerPosition * from.input.stride();
    const bool is_token = use % kUsesPerPosition == 0;
    return {is_token ? Quad(quads(from.of_input.data + row)[lane]) : Quad{},
            quads((is_token ? from.of_output.data : from.input.data) + row)[lane], from.weights[use],
            is_token};
  }

  __device__ static void add(Sum& sum, const EdgeGroup<Edge>& group) {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      const Edge& edge = group.edges[k];
      const float weight = k < group.size ? edge.weight : 0;
      sum.gradients.first.add(weight, edge.of_input);
      sum.gradients.second.add(weight, edge.of_output);
      sum.tokens += k < group.size && edge.is_token ? 1 : 0;
    }
    sum.uses += group.size;
  }

  __device__ void finish(const Sum& sum) const {
    move_row(job.inputs, sum.gradients.first, sum.tokens);
    move_row(job.outputs, sum.gradients.second, sum.uses);
  }

  __device__ void move_row(Matrix<float> table, const Quad& gradient, int32_t uses) const {
    if (uses == 0) return;
    Quad* row = quads(table.row(job.sorted_rows[first_use]));
    Quad moved = row[lane];
    moved.add(job.rate * SkipGram::damping(uses), gradient);
    row[lane] = moved;
  }
};

/// A hub may have most of a batch's uses, and waits first for one piece and then to merge them all.
int32_t balanced_piece(int64_t uses) { return std::max(16, static_cast<int32_t>(std::sqrt(uses) / 2)); }

}  // namespace

void run(Device& device, const SkipGram& op) {
  const int64_t positions = op.tokens.rows * op.tokens.columns;
  const int64_t uses = positions * kUsesPerPosition;
  if (uses == 0) return;
  if (uses > INT32_MAX) throw std::length_error("a batch of walks has too many tokens for the GPU");
  const int32_t width = op.inputs.columns;
  const auto position_rows = [&] {
    return Matrix<float>{device.scratch<float>(positions * padded(width)), positions, width};
  };
  const PositionGradients gradients{position_rows(), position_rows(), position_rows(),
                                    device.scratch<float>(uses)};
  SortBuffers rows{device.scratch<int32_t>(uses), device.scratch<int32_t>(uses)};
  SortBuffers numbers{device.scratch<int32_t>(uses), device.scratch<int32_t>(uses)};
  auto* offsets = device.scratch<int64_t>(uses + 1);

  const RowTeams teams = teams_for(width);
  launch(device, take_gradients_team_per_position, {positions * teams.lanes}, op, teams, gradients,
         rows.current, numbers.current);
  sort_pairs(device, rows, numbers, uses, int64_t{no_row(op)} + 1);
  launch(device, find_runs_thread_per_use, {uses + 1}, View<const int32_t>{rows.current, uses}, no_row(op),
         offsets);
  const auto count = static_cast<int32_t>(uses);
  const Csr runs{count, count, offsets, {numbers.current, uses}, balanced_piece(uses)};
  run_sweeps<UpdateSweep>(
      device, {{runs, used_quads(width), {gradients, rows.current, op.rate, op.inputs, op.outputs}}});
}

}  // namespace metafuse::gpu
