// R-GCN's layer: out[i] = bias + x[i] · W_0 + Σ_r Σ_j x[j] · W_r / c over the edges j → i under each relation
// r.
//
// A message is computed once for each (relation, source) pair and then summed along the edges. With bases,
// x is first multiplied by all of them, and a message mixes the results.
#pragma once

#include "engine/graph/receptive_field.h"
#include "engine/layers/feature_product.h"

namespace metafuse {

struct ConvShape {
  int32_t width = 0;
  int32_t bases = 0;   ///< Zero for none.
  int32_t blocks = 1;  ///< One is a full matrix.
};

/// What a layer's passes are built from. It outlives them.
struct ConvContext {
  RunContext& run;
  DeviceGraph& features;
  const RelationalGraph& graph;
  ConvShape shape;
  bool biased = false;  ///< Not for sampled steps, whose unused rows must stay zero.
};

/// One layer's weights, which all the passes over different nodes share.
class ConvWeights {
 public:
  /// For a layer that reads another's output. Its own may have another width, unless it has blocks.
  ConvWeights(const ConvContext& context, const std::string& name, int32_t outputs);
  /// For one that reads the features, and is trained on that block.
  ConvWeights(const ConvContext& context, const std::string& name, const MessageBlock& trained);

  int32_t outputs() const { return shape_.width; }

 private:
  friend class RelationalConv;

  void declare_bias_and_coefficients(const ConvContext& context, const std::string& name);

  ConvShape shape_;  ///< With the width of the output.
  /// The second of each is every relation's weight, or the bases side by side.
  Parameter own_, shared_;
  Parameter bias_;
  std::optional<FeatureWeights> own_of_features_, shared_of_features_;
  /// With bases. A mix is a block-diagonal product, with each coefficient spread over a row of weights.
  Parameter coefficients_;
  MatrixBuffer<float> ones_;
  ActivationBuffer spread_;
};

class RelationalConv {
 public:
  RelationalConv(const ConvContext& context, const ConvWeights& weights,
                 std::shared_ptr<const MessageBlock> block, Mode mode);

  /// The rows of the room for messages, which is as wide as the output and holds nothing between calls.
  int64_t room_rows() const;

  /// x has the block's sources, and is not read by a layer that reads the features.
  void forward(Matrix<const float> x, Matrix<float> out, Matrix<float> room) const;
  /// Assigns d_x and the weights' gradients.
  void backward(Matrix<const float> x, Matrix<float> d_x, Matrix<float> d_out, Matrix<float> room) const;

 private:
  bool reads_features() const { return own_product_.has_value(); }
  void write_own_term(Matrix<const float> x, Matrix<float> out) const;
  Matrix<const float> times_bases(Matrix<const float> x) const;

  void own_term_backward(Matrix<const float> x, Matrix<float> d_x, Matrix<float> d_out) const;
  void bases_backward(Matrix<const float> x, Matrix<float> d_x, Matrix<const float> d_messages) const;

  Backend* backend_;
  ConvShape shape_;
  const ConvWeights* weights_;
  std::shared_ptr<const MessageBlock> block_;
  std::optional<FeatureProduct> own_product_;
  std::vector<FeatureProduct> shared_products_;  ///< One for each plan, or one for the bases.
  MatrixBuffer<float> by_bases_, d_by_bases_;
  MatrixBuffer<float> own_rows_;  ///< The targets' rows of x and then their gradient, if x has others.
};

}  // namespace metafuse
