#include "engine/models/rgcn_encoder.h"

#include <fmt/format.h>

#include "kernels/dropout.h"

namespace metafuse {

ConvShape conv_shape(const Settings& settings) {
  if (settings.bases > 0 && settings.blocks > 1)
    throw InputError("--bases and --blocks are two ways to shrink the same weights; give only one of them");
  if (int64_t{settings.bases} * settings.dim > 1 << 24)
    throw InputError("--bases {} times --dim {} is more than 2^24; lower either", settings.bases,
                     settings.dim);
  if (settings.blocks > 0 && settings.dim % settings.blocks != 0 && settings.layers > 0) {
    std::vector<int32_t> divisors;
    for (int32_t blocks = 1; blocks <= settings.dim; ++blocks) {
      if (settings.dim % blocks == 0) divisors.push_back(blocks);
    }
    throw InputError("--blocks {} does not divide --dim {}; at that width, give one of --blocks {}",
                     settings.blocks, settings.dim, fmt::join(divisors, ", "));
  }
  return {settings.dim, settings.bases, std::max(settings.blocks, 1)};
}

Normaliser normaliser_of(const Settings& settings) {
  if (settings.normaliser == "relation") return Normaliser::relation;
  return settings.normaliser == "degree" ? Normaliser::degree : Normaliser::none;
}

RgcnEncoder::RgcnEncoder(const ModelRequest& request, const Options& options)
    : settings_(request.settings),
      options_(options),
      graph_(request.graph.host(), options.with_inverses),
      context_{request.run, request.graph, graph_, conv_shape(settings_), options.biased},
      fields_(request.run.backend, graph_, normaliser_of(settings_)) {
  options_.projected = options.projected || context_.shape.blocks > 1 || settings_.layers == 0;
}

MessageBlocks RgcnEncoder::blocks_into(const std::vector<int32_t>& targets, Mode mode,
                                       int32_t layers_left_out, const Ranks& ranks) {
  // With no gradient to keep, messages pass through a bounded room.
  constexpr int64_t kRoomFloats = 1 << 22;
  return fields_.into(
      targets, settings_.layers - layers_left_out,
      mode == Mode::training ? std::nullopt : std::optional(kRoomFloats / padded(settings_.dim)), ranks);
}

void RgcnEncoder::declare(const MessageBlocks& trained, const std::vector<int32_t>& targets) {
  const Graph& host = context_.features.host();
  if (options_.projected) {
    input_.emplace(context_.run, host, "input",
                   rows_of_nodes(host, graph_, trained.empty() ? targets : trained[0]->sources),
                   settings_.dim, settings_.dim, settings_.layers > 0);
  }
  for (int32_t layer = 0; layer < settings_.layers; ++layer) {
    const std::string name = fmt::format("layer{}", layer + 1);
    if (layer == 0 && !options_.projected) {
      layers_.emplace_back(context_, name, *trained[0]);
    } else {
      layers_.emplace_back(
          context_, name,
          layer + 1 == settings_.layers && options_.outputs > 0 ? options_.outputs : settings_.dim);
    }
  }
}

RgcnInput::RgcnInput(const RgcnEncoder& encoder, const std::vector<int32_t>& nodes, Mode mode) {
  if (!encoder.input_) return;
  const ConvContext& context = encoder.context_;
  Backend& backend = context.run.backend;
  product_.emplace(backend, context.features, *encoder.input_,
                   rows_of_nodes(context.features.host(), context.graph, nodes), mode);
  value_ = {backend, product_->room_rows(), context.shape.width};
  if (mode == Mode::training) gradient_ = {backend, product_->room_rows(), context.shape.width};
}

void RgcnInput::forward() const {
  if (product_) product_->forward(value_);
}

void RgcnInput::backward() const {
  if (product_) product_->backward(gradient_);
}

RgcnLayers::RgcnLayers(const RgcnEncoder& encoder, const MessageBlocks& blocks, Activation out, Mode mode)
    : backend_(encoder.context_.run.backend), ranks_(encoder.context_.run.ranks) {
  const int32_t width = encoder.context_.shape.width;
  const bool training = mode == Mode::training;
  const auto dropout = [&] {
    return training ? encoder.context_.run.new_dropout(static_cast<float>(encoder.settings_.dropout))
                    : DropoutSource();
  };
  const auto new_matrix = [&](int64_t rows, int32_t columns) {
    return buffers_.emplace_back(backend_, rows, columns).view();
  };
  std::map<int32_t, int64_t> room_rows;  // Layers of one width share a room.
  for (size_t index = 0; index < blocks.size(); ++index) {
    RelationalConv conv(encoder.context_, encoder.layers_[index], blocks[index], mode);
    int64_t& most_rows = room_rows[encoder.layers_[index].outputs()];
    most_rows = std::max(most_rows, conv.room_rows());
    const RowShare& share = blocks[index]->share;
    const int64_t rows = share.is_split() ? share.all() : blocks[index]->target_rows;
    const bool is_hidden = index + 1 < encoder.layers_.size();
    layers_.push_back({std::move(conv),
                       index + 1 == blocks.size()
                           ? out
                           : Activation{new_matrix(rows, width), new_matrix(training ? rows : 0, width)},
                       is_hidden || encoder.options_.outputs == 0 ? dropout() : DropoutSource(),
                       is_hidden || encoder.options_.rectified, share});
  }
  for (const auto& [columns, rows] : room_rows) {
    const Matrix<float> room = new_matrix(rows, columns);
    for (Layer& layer : layers_) {
      if (layer.out.value.columns == columns) layer.room = room;
    }
  }
  if (blocks.empty()) layers_.push_back({std::nullopt, out, dropout(), encoder.options_.rectified});
}

void RgcnLayers::forward(Matrix<const float> input) const {
  for (const Layer& layer : layers_) {
    const Matrix<float> out = layer.out.value;
    if (layer.conv) {
      layer.conv->forward(input, layer.share.own(out), layer.room);
      ranks_.gather(out, layer.share);
      input = out;
    }
    if (layer.rectified || layer.dropout.rate > 0 || !layer.conv)
      backend_.run(
          Dropout{input, layer.dropout, out, Write::assign, layer.rectified ? input : Matrix<const float>()});
    input = out;
  }
}

void RgcnLayers::backward(Matrix<const float> input, Matrix<float> d_input) const {
  for (auto index = std::ssize(layers_) - 1; index >= 0; --index) {
    const Layer& layer = layers_[index];
    const auto [out, d_out] = layer.out;
    if (layer.rectified || layer.dropout.rate > 0 || !layer.conv)
      backend_.run(Dropout{d_out, layer.dropout, layer.conv ? d_out : d_input, Write::assign,
                           layer.rectified ? out : Matrix<float>()});
    if (!layer.conv) continue;
    ranks_.scatter_sums(d_out, layer.share);
    if (index == 0) {
      layer.conv->backward(input, d_input, layer.share.own(d_out), layer.room);
    } else {
      layer.conv->backward(layers_[index - 1].out.value, layers_[index - 1].out.gradient,
                           layer.share.own(d_out), layer.room);
    }
  }
}

}  // namespace metafuse
