// R-GCN's stack of layers: one set of weights, and passes over chosen nodes that share it.
#pragma once

#include <deque>

#include "engine/layers/relational_conv.h"
#include "engine/models/model.h"

namespace metafuse {

/// Throws InputError for --bases and --blocks that do not fit together or with --dim.
ConvShape conv_shape(const Settings& settings);
Normaliser normaliser_of(const Settings& settings);

class RgcnEncoder {
 public:
  struct Options {
    /// Whether a table or a projection first brings every node to the layers' width. Block-diagonal weights
    /// always need that. Otherwise the first layer reads the features themselves.
    bool projected = false;
    bool rectified = false;  ///< Whether the last layer has a ReLU too.
    bool with_inverses = true;
    bool biased = true;
    int32_t outputs = 0;  ///< The last layer's width, if it is not --dim.
  };

  RgcnEncoder(const ModelRequest& request, const Options& options);
  RgcnEncoder(const RgcnEncoder&) = delete;
  RgcnEncoder& operator=(const RgcnEncoder&) = delete;

  const RelationalGraph& graph() const { return graph_; }
  /// The blocks of a pass into some nodes, which ascend. With `ranks`, they make the pass together.
  MessageBlocks blocks_into(const std::vector<int32_t>& targets, Mode mode, int32_t layers_left_out = 0,
                            const Ranks& ranks = {});

  /// Declares the weights, once, with table rows for what these blocks into these targets read.
  void declare(const MessageBlocks& trained, const std::vector<int32_t>& targets);

 private:
  friend class RgcnLayers;
  friend class RgcnInput;

  const Settings& settings_;
  Options options_;
  RelationalGraph graph_;
  ConvContext context_;
  ReceptiveFields fields_;
  std::optional<FeatureWeights> input_;
  std::deque<ConvWeights> layers_;
};

/// The first layer's input for some nodes, where the encoder projects; else nothing.
class RgcnInput {
 public:
  RgcnInput(const RgcnEncoder& encoder, const std::vector<int32_t>& nodes, Mode mode);

  void forward() const;
  void backward() const;
  /// Once the parameters are allocated.
  Matrix<const float> value() const { return product_ ? product_->value_in(value_) : Matrix<const float>(); }
  Matrix<float> gradient() const { return product_ ? product_->gradient_in(gradient_) : Matrix<float>(); }

 private:
  std::optional<FeatureProduct> product_;
  MatrixBuffer<float> value_, gradient_;
};

/// The first layers, over given blocks. Each is followed by a ReLU, but for the encoder's last, and by
/// dropout in training.
class RgcnLayers {
 public:
  /// `out` has the last block's targets, and outlives this.
  RgcnLayers(const RgcnEncoder& encoder, const MessageBlocks& blocks, Activation out, Mode mode);

  void forward(Matrix<const float> input) const;
  /// Overwrites the output's gradient.
  void backward(Matrix<const float> input, Matrix<float> d_input) const;

 private:
  struct Layer {
    std::optional<RelationalConv> conv;  ///< An encoder of no layers has one without, which only copies.
    Activation out;
    DropoutSource dropout;
    bool rectified = false;
    RowShare share;
    Matrix<float> room;
  };

  Backend& backend_;
  const Ranks& ranks_;
  std::vector<Layer> layers_;
  std::vector<MatrixBuffer<float>> buffers_;
};

/// The encoder's output for fixed nodes, which ascend.
class RgcnPass {
 public:
  RgcnPass(const RgcnEncoder& encoder, const MessageBlocks& blocks, const std::vector<int32_t>& targets,
           Activation out, Mode mode)
      : input_(encoder, blocks.empty() ? targets : blocks[0]->sources, mode),
        layers_(encoder, blocks, out, mode) {}

  void forward() const {
    input_.forward();
    layers_.forward(input_.value());
  }
  void backward() const {
    layers_.backward(input_.value(), input_.gradient());
    input_.backward();
  }

 private:
  RgcnInput input_;
  RgcnLayers layers_;
};

}  // namespace metafuse
