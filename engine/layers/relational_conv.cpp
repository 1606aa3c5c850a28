#include "engine/layers/relational_conv.h"

#include "kernels/aggregate.h"
#include "kernels/matmul.h"
#include "kernels/typed_matmul.h"

namespace metafuse {

ConvWeights::ConvWeights(const ConvContext& context, const std::string& name, int32_t outputs)
    : shape_{outputs, context.shape.bases, context.shape.blocks} {
  const auto [inputs, bases, blocks] = context.shape;
  Parameters& parameters = context.run.parameters;
  own_ = parameters.declare(name + ".own", inputs, outputs, Initial::glorot(inputs, outputs));
  const int64_t depth = inputs / blocks;
  shared_ = bases > 0 ? parameters.declare(name + ".bases", inputs, bases * outputs,
                                           Initial::glorot(inputs, outputs))
                      : parameters.declare(name + ".relations", context.graph.relations() * depth, outputs,
                                           Initial::glorot(depth, outputs / blocks));
  declare_bias_and_coefficients(context, name);
}

ConvWeights::ConvWeights(const ConvContext& context, const std::string& name, const MessageBlock& trained)
    : shape_(context.shape) {
  const auto [width, bases, blocks] = shape_;
  const Graph& host = context.features.host();
  own_of_features_.emplace(context.run, host, name + ".own",
                           rows_of_nodes(host, context.graph, trained.targets), width, width);
  if (bases > 0) {
    shared_of_features_.emplace(context.run, host, name + ".bases",
                                rows_of_nodes(host, context.graph, trained.sources), bases * width, width);
  } else {
    // A table has rows for every rank's pairs. A whole plan has them sorted already.
    shared_of_features_.emplace(
        context.run, host, name + ".relations",
        trained.share.is_split()
            ? rows_of_pairs(host, context.graph, trained.targets)
            : rows_of_pairs(context.run.backend, host, context.graph, trained.plans[0], trained.sources),
        width, width);
  }
  declare_bias_and_coefficients(context, name);
}

void ConvWeights::declare_bias_and_coefficients(const ConvContext& context, const std::string& name) {
  const auto [width, bases, blocks] = shape_;
  if (context.biased) bias_ = context.run.parameters.declare(name + ".bias", 1, width, {});
  if (bases == 0) return;
  Backend& backend = context.run.backend;
  const int64_t relations = context.graph.relations();
  coefficients_ = context.run.parameters.declare(name + ".coefficients", relations * bases, 1,
                                                 Initial::glorot(relations, bases));
  ones_ = {backend, 1, width};
  upload(backend, ones_.view(), std::vector<float>(width, 1));
  spread_ = {backend, relations * bases, width};
}

RelationalConv::RelationalConv(const ConvContext& context, const ConvWeights& weights,
                               std::shared_ptr<const MessageBlock> block, Mode mode)
    : backend_(&context.run.backend), shape_(weights.shape_), weights_(&weights), block_(std::move(block)) {
  const Graph& host = context.features.host();
  int64_t rows_by_bases = block_->source_rows;
  if (weights.own_of_features_ && weights.shared_of_features_) {
    own_product_.emplace(*backend_, context.features, *weights.own_of_features_,
                         rows_of_nodes(host, context.graph, block_->own_nodes()), mode);
    const auto add = [&](const ProductRows& rows) {
      return shared_products_
          .emplace_back(*backend_, context.features, *weights.shared_of_features_, rows, mode)
          .room_rows();
    };
    if (shape_.bases > 0) {
      rows_by_bases = add(rows_of_nodes(host, context.graph, block_->sources));
    } else {
      for (const MessagePlan& plan : block_->plans)
        add(rows_of_pairs(*backend_, host, context.graph, plan, block_->sources));
    }
  }
  if (!reads_features()) own_rows_ = {*backend_, block_->own_rows.size(), context.shape.width};
  by_bases_ = {*backend_, rows_by_bases, shape_.bases * shape_.width};
  if (mode == Mode::training) d_by_bases_ = {*backend_, rows_by_bases, shape_.bases * shape_.width};
}

int64_t RelationalConv::room_rows() const {
  int64_t rows = 0;
  for (const MessagePlan& plan : block_->plans) rows = std::max(rows, plan.most_pairs());
  return rows;
}

void RelationalConv::write_own_term(Matrix<const float> x, Matrix<float> out) const {
  const Matrix<const float> bias = weights_->bias_.value();
  if (own_product_) {
    if (const Matrix<const float> term = own_product_->forward(out); term.data != out.data)
      backend_->copy(out.data, term.data, out.flat().size * sizeof(float));
    // A product of no terms leaves the bias.
    if (!bias.empty())
      backend_->run(
          MatMul{{nullptr, out.rows, 0}, {nullptr, 0, out.columns}, Transposed::none, bias, out, Write::add});
    return;
  }
  if (block_->source_rows > block_->target_rows) {
    backend_->run(GatherRows{x, block_->own_rows, own_rows_});
    x = own_rows_;
  }
  backend_->run(
      MatMul{.a = x, .b = weights_->own_.value(), .bias = bias, .out = out, .live_rows = block_->live_rows});
}

Matrix<const float> RelationalConv::times_bases(Matrix<const float> x) const {
  backend_->run(MatMul{
      .a = weights_->coefficients_.value(), .b = weights_->ones_, .out = weights_->spread_.view().value});
  if (reads_features()) return shared_products_[0].forward(by_bases_);
  backend_->run(
      MatMul{.a = x, .b = weights_->shared_.value(), .out = by_bases_, .live_rows = block_->live_rows});
  return by_bases_;
}

void RelationalConv::forward(Matrix<const float> x, Matrix<float> out, Matrix<float> room) const {
  const Stage stage(*backend_, "relational convolution");
  write_own_term(x, out);
  TypedMatMul product{{}, x, weights_->shared_.value(), shape_.blocks};
  if (shape_.bases > 0) product = {{}, times_bases(x), weights_->spread_.view().value, shape_.width};
  int64_t first_target = 0;
  for (size_t index = 0; index < block_->plans.size(); ++index) {
    const MessagePlan& plan = block_->plans[index];
    product.pairs = plan.pairs();
    product.out = room.slice(0, plan.most_pairs());
    Matrix<const float> messages = product.out;
    if (reads_features() && shape_.bases == 0) {
      messages = shared_products_[index].forward(product.out);
    } else {
      backend_->run(product);
    }
    backend_->run(Aggregate{.edges = plan.by_target(),
                            .x = messages,
                            .out = out.slice(first_target, plan.by_target().rows),
                            .edge_scale = plan.by_target_scales(),
                            .write = Write::add});
    first_target += plan.by_target().rows;
  }
}

void RelationalConv::own_term_backward(Matrix<const float> x, Matrix<float> d_x, Matrix<float> d_out) const {
  if (own_product_) {
    if (const Matrix<float> place = own_product_->gradient_in(d_out); place.data != d_out.data)
      backend_->copy(place.data, d_out.data, d_out.flat().size * sizeof(float));
    own_product_->backward(d_out);
    return;
  }
  const Parameter& own = weights_->own_;
  const bool same_rows = block_->source_rows == block_->target_rows;
  backend_->run(MatMul{.a = same_rows ? x : own_rows_,
                       .b = d_out,
                       .transposed = Transposed::a,
                       .out = own.gradient(),
                       .live_rows = block_->live_rows});

  const Matrix<float> d_own = same_rows ? d_x : own_rows_;
  backend_->run(MatMul{.a = d_out,
                       .b = own.value(),
                       .transposed = Transposed::b,
                       .out = d_own,
                       .live_rows = block_->live_rows});
  if (!same_rows) backend_->run(GatherRows{d_own, block_->own_targets, d_x});
}

void RelationalConv::bases_backward(Matrix<const float> x, Matrix<float> d_x,
                                    Matrix<const float> d_messages) const {
  const MessagePlan& plan = block_->plans[0];
  const Activation spread = weights_->spread_.view();
  const Matrix<const float> by_bases = reads_features() ? shared_products_[0].value_in(by_bases_) : by_bases_;
  const Matrix<float> d_by_bases =
      reads_features() ? shared_products_[0].gradient_in(d_by_bases_) : d_by_bases_;
  backend_->run(TypedMatMulBackward{{plan.pairs(), by_bases, spread.value, shape_.width},
                                    d_messages,
                                    spread.gradient,
                                    d_by_bases,
                                    plan.by_source(),
                                    plan.pair_relations()});
  backend_->run(MatMul{.a = spread.gradient,
                       .b = weights_->ones_,
                       .transposed = Transposed::b,
                       .out = weights_->coefficients_.gradient()});
  if (reads_features()) {
    shared_products_[0].backward(d_by_bases_);
    return;
  }
  const Parameter& bases = weights_->shared_;
  backend_->run(MatMul{.a = x,
                       .b = d_by_bases,
                       .transposed = Transposed::a,
                       .out = bases.gradient(),
                       .live_rows = block_->live_rows});
  backend_->run(MatMul{.a = d_by_bases,
                       .b = bases.value(),
                       .transposed = Transposed::b,
                       .out = d_x,
                       .write = Write::add,
                       .live_rows = block_->live_rows});
}

void RelationalConv::backward(Matrix<const float> x, Matrix<float> d_x, Matrix<float> d_out,
                              Matrix<float> room) const {
  const Stage stage(*backend_, "relational convolution backward");
  own_term_backward(x, d_x, d_out);
  if (const Matrix<float> d_bias = weights_->bias_.gradient(); !d_bias.empty())
    backend_->run(SumRows{d_out, d_bias});
  const MessagePlan& plan = block_->plans[0];
  const bool messages_of_features = reads_features() && shape_.bases == 0;
  const Matrix<float> d_messages =
      messages_of_features ? shared_products_[0].gradient_in(room) : room.slice(0, plan.most_pairs());
  backend_->run(
      Aggregate{.edges = plan.by_pair(), .x = d_out, .out = d_messages, .edge_scale = plan.by_pair_scales()});
  if (messages_of_features) {
    shared_products_[0].backward(room);
  } else if (shape_.bases > 0) {
    bases_backward(x, d_x, d_messages);
  } else {
    backend_->run(TypedMatMulBackward{{plan.pairs(), x, weights_->shared_.value(), shape_.blocks},
                                      d_messages,
                                      weights_->shared_.gradient(),
                                      d_x,
                                      plan.by_source(),
                                      plan.pair_relations(),
                                      Write::add});
  }
}

}  // namespace metafuse
