// Element-wise formulas, written once. A back end includes this file inside its own namespace, after it
// has defined `Value` (a float on CUDA, a vector on the CPU), `exp_of`, `log1p_of`, `sqrt_of`, `select` and
// the function qualifier MF_FORMULA. There is no include guard because Highway compiles it once per target.
// Each formula passes a NaN on, so that a diverged run reaches the loss.

MF_FORMULA Value leaky_relu(Value x) { return select(x > 0.0F, x, x * kLeakySlope); }

MF_FORMULA Value elu(Value x) { return select(x > 0.0F, x, exp_of(x) - 1.0F); }

/// ELU's derivative, from its output.
MF_FORMULA Value elu_slope(Value y) { return select(y > 0.0F, 1.0F, y + 1.0F); }

MF_FORMULA Value sigmoid(Value x) { return 1.0F / (exp_of(0.0F - x) + 1.0F); }

/// log(1 + e^x), for any x.
MF_FORMULA Value softplus(Value x) {
  return select(x > 0.0F, x, 0.0F) + log1p_of(exp_of(select(x > 0.0F, 0.0F - x, x)));
}

MF_FORMULA Value tanh_of(Value x) { return 1.0F - 2.0F / (exp_of(x + x) + 1.0F); }

/// tanh's derivative, from its output.
MF_FORMULA Value tanh_slope(Value y) { return 1.0F - y * y; }

MF_FORMULA void adam_update(const AdamRates& rates, Value gradient, Value& parameter, Value& mean,
                            Value& square) {
  const Value decayed = gradient * rates.gradient_scale + parameter * rates.weight_decay;
  mean = mean * kAdamBeta1 + decayed * (1 - kAdamBeta1);
  square = square * kAdamBeta2 + decayed * decayed * (1 - kAdamBeta2);
  parameter = parameter - mean * rates.step_size / (sqrt_of(square) * rates.root_correction + kAdamEpsilon);
}
