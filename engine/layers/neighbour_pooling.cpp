#include "engine/layers/neighbour_pooling.h"

#include "kernels/aggregate.h"
#include "kernels/dropout.h"
#include "kernels/max_pool.h"

namespace metafuse {

NeighbourPooling::NeighbourPooling(RunContext& run, const Neighbourhood& neighbourhood, Kind kind,
                                   float dropout)
    : backend_(run.backend),
      neighbourhood_(neighbourhood),
      dropout_(run.new_dropout(dropout)),
      dropped_(run.backend, neighbourhood.sources.value.rows, neighbourhood.sources.value.columns) {
  const Matrix<float> out = neighbourhood.targets.value;
  if (kind == Kind::mean) {
    inverse_degrees_ = neighbourhood.subgraph->by_target.inverse_degrees(backend_);
  } else {
    linear_.emplace(run, "pool." + neighbourhood.subgraph->metapath.name, dropped_.view(), out.columns);
    winners_ = MatrixBuffer<int32_t>(backend_, out.rows, out.columns);
  }
}

void NeighbourPooling::forward(Mode mode) {
  const Stage stage(backend_, "neighbour pooling");
  const Csr edges = neighbourhood_.subgraph->plan().by_target;
  const Matrix<float> x = dropped_.view().value;
  backend_.run(Dropout{neighbourhood_.sources.value, mode == Mode::training ? dropout_ : DropoutSource(), x});
  if (linear_) {
    linear_->forward();
    backend_.run(MaxPool{edges, linear_->output().value, neighbourhood_.targets.value, winners_});
  } else {
    backend_.run(Aggregate{
        .edges = edges, .x = x, .row_scale = inverse_degrees_, .out = neighbourhood_.targets.value});
  }
}

void NeighbourPooling::backward() {
  const Stage stage(backend_, "neighbour pooling backward");
  const Csr edges = neighbourhood_.subgraph->plan().by_source;
  const Matrix<float> d_out = neighbourhood_.targets.gradient;
  const Matrix<float> d_x = dropped_.view().gradient;
  if (linear_) {
    backend_.run(MaxPoolBackward{edges, winners_, d_out, linear_->output().gradient});
    linear_->backward();
  } else {
    backend_.run(Aggregate{.edges = edges, .x = d_out, .neighbour_scale = inverse_degrees_, .out = d_x});
  }
  backend_.run(Dropout{d_x, dropout_, neighbourhood_.sources.gradient, neighbourhood_.source_gradient});
}

}  // namespace metafuse
