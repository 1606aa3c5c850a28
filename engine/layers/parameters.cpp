#include "engine/layers/parameters.h"

#include <cmath>
#include <random>

#include "engine/host_random.h"

namespace metafuse {

Initial Initial::xavier_normal(int64_t inputs, int64_t outputs) {
  constexpr float kGain = 1.414F;
  return normal(kGain * std::sqrt(2 / static_cast<float>(inputs + outputs)));
}

Initial Initial::glorot(int64_t inputs, int64_t outputs) {
  return {Shape::uniform, std::sqrt(6 / static_cast<float>(inputs + outputs))};
}

Initial Initial::fan_in(int64_t inputs) {
  return {Shape::uniform, 1 / std::sqrt(static_cast<float>(inputs))};
}

Matrix<float> Parameter::value() const {
  return owner_ == nullptr ? Matrix<float>()
                           : Matrix<float>{owner_->values().data + offset_, rows_, columns_};
}

Matrix<float> Parameter::gradient() const {
  return owner_ == nullptr ? Matrix<float>()
                           : Matrix<float>{owner_->gradients().data + offset_, rows_, columns_};
}

Parameter Parameters::declare(std::string name, int64_t rows, int32_t columns, Initial initial) {
  Parameter parameter;
  parameter.owner_ = this;
  parameter.offset_ = size_;
  parameter.rows_ = rows;
  parameter.columns_ = columns;
  size_ += rows * padded(columns);
  entries_.push_back({std::move(name), parameter, initial});
  return parameter;
}

void Parameters::allocate() {
  values_ = Buffer<float>(backend_, size_);
  gradients_ = Buffer<float>(backend_, size_);
}

void Parameters::initialise(uint64_t seed) {
  uint32_t stream = 0;
  for (const auto& [name, parameter, initial] : entries_) {
    HostRandom random({seed, stream++}, Purpose::parameters);
    std::vector<float> values(parameter.rows_ * parameter.columns_);
    if (initial.shape == Initial::Shape::normal) {
      std::normal_distribution<float> draw(0, initial.spread);
      for (float& value : values) value = draw(random);
    } else if (initial.shape == Initial::Shape::identity) {
      for (int64_t row = 0; row < parameter.rows_; ++row) values[row * parameter.columns_ + row] = 1;
    } else if (initial.spread > 0) {
      std::uniform_real_distribution<float> draw(-initial.spread, initial.spread);
      for (float& value : values) value = draw(random);
    }
    upload(backend_, parameter.value(), values);
  }
}

}  // namespace metafuse
