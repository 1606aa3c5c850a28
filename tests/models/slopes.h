// Checks a model's gradients against finite differences.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "engine/layers/parameters.h"

namespace metafuse {

/// As in make_hmsg_fixture.py.
inline std::vector<float> wave(double phase, int64_t size) {
  std::vector<float> values(size);
  for (int64_t i = 0; i < size; ++i) {
    const auto index = static_cast<double>(i);
    values[i] = static_cast<float>(0.8 * std::sin(phase + 1.7 * index + 0.3 * index * index));
  }
  return values;
}

inline void set_to_waves(Backend& backend, const Parameters& parameters) {
  for (int phase = 1; const auto& entry : parameters.entries()) {
    std::vector<float> values = wave(phase++, entry.parameter.value().rows * entry.parameter.value().columns);
    for (float& value : values) value /= 2;
    upload(backend, entry.parameter.value(), values);
  }
}

/// Compares the slope of the loss along one direction, which leans on the gradient so that it is not tiny.
inline void expect_slope_matches(Backend& backend, const std::function<float()>& loss_and_gradients,
                                 const Parameters::Entry& entry, double loss,
                                 const std::vector<float>& gradient) {
  const auto length = [](const auto& v) {
    return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 1e-30));
  };
  std::mt19937 random(gradient.size());
  std::vector<double> direction(gradient.size());
  for (double& value : direction) value = std::normal_distribution<double>()(random);
  const double noise_length = length(direction);
  const double gradient_length = length(gradient);
  for (size_t i = 0; i < direction.size(); ++i)
    direction[i] = direction[i] / noise_length + gradient[i] / gradient_length;

  const std::vector<float> start = download(backend, entry.parameter.value());
  const auto loss_at = [&](double distance) {
    std::vector<float> moved = start;
    for (size_t i = 0; i < moved.size(); ++i) moved[i] += static_cast<float>(distance * direction[i]);
    upload(backend, entry.parameter.value(), moved);
    return static_cast<double>(loss_and_gradients());
  };
  // A float loss near 2 is good to about 4e-7, which over this step is 1e-4 of slope. A longer step would
  // cross kinks, so a larger loss has its rounding averaged out over slightly shorter ones.
  constexpr double kStep = 2e-3;
  const int count = std::clamp(static_cast<int>(loss * loss / 4), 1, 4);
  double measured = 0;
  for (int k = 0; k < count; ++k) {
    const double step = kStep * (1 - 0.03 * k);
    measured += (loss_at(step) - loss_at(-step)) / (2 * step) / count;
  }
  upload(backend, entry.parameter.value(), start);
  EXPECT_NEAR(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0), measured,
              2e-4 + 2e-3 * gradient_length)
      << entry.name;
}

inline void expect_slopes_match(Backend& backend, const Parameters& parameters,
                                const std::function<float()>& loss_and_gradients) {
  const double loss = loss_and_gradients();
  std::vector<std::vector<float>> gradients;
  for (const auto& entry : parameters.entries())
    gradients.push_back(download(backend, entry.parameter.gradient()));
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!gradients[i].empty())
      expect_slope_matches(backend, loss_and_gradients, parameters.entries()[i], loss, gradients[i]);
  }
}

}  // namespace metafuse
