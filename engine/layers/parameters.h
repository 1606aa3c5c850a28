// All of a run's weights in one flat buffer, and their gradients in another.
#pragma once

#include <string>
#include <vector>

#include "kernels/buffer.h"

namespace metafuse {

/// How a parameter's first values are drawn.
struct Initial {
  enum class Shape : std::uint8_t { uniform, normal, identity } shape = Shape::uniform;
  float spread = 0;  ///< The bound or the deviation. Zero gives zeros.

  static Initial normal(float deviation) { return {Shape::normal, deviation}; }
  /// For a square matrix.
  static Initial identity() { return {Shape::identity}; }
  /// With the gain of the HMSG paper's code.
  static Initial xavier_normal(int64_t inputs, int64_t outputs);
  static Initial glorot(int64_t inputs, int64_t outputs);
  /// Uniform in ±1/√inputs.
  static Initial fan_in(int64_t inputs);
};

class Parameters;

/// A matrix inside Parameters; a default one is empty. Its views exist once those are allocated.
class Parameter {
 public:
  Parameter() = default;

  std::pair<int64_t, int32_t> shape() const { return {rows_, columns_}; }
  Matrix<float> value() const;
  /// Each backward pass assigns it.
  Matrix<float> gradient() const;

 private:
  friend class Parameters;

  const Parameters* owner_ = nullptr;
  int64_t offset_ = 0, rows_ = 0;
  int32_t columns_ = 0;
};

class Parameters {
 public:
  struct Entry {
    std::string name;
    Parameter parameter;
    Initial initial;
  };

  explicit Parameters(Backend& backend) : backend_(backend) {}
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  Parameter declare(std::string name, int64_t rows, int32_t columns, Initial initial);
  /// Follows the last declaration.
  void allocate();
  void initialise(uint64_t seed);

  const std::vector<Entry>& entries() const { return entries_; }
  View<float> values() const { return values_; }
  View<float> gradients() const { return gradients_; }

 private:
  Backend& backend_;
  std::vector<Entry> entries_;
  int64_t size_ = 0;
  Buffer<float> values_, gradients_;
};

}  // namespace metafuse
