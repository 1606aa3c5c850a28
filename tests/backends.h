// The back ends that a test program runs on. Each program links one definition of backends_under_test.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace metafuse {

struct BackendUnderTest {
  std::string name;  ///< Letters, digits and underscores.
  /// Null where this machine lacks the processor, which skips the test.
  std::function<std::unique_ptr<Backend>()> open;

  friend std::ostream& operator<<(std::ostream& out, const BackendUnderTest& backend) {
    return out << backend.name;
  }
};

std::vector<BackendUnderTest> backends_under_test();

class OnEachBackend : public testing::TestWithParam<BackendUnderTest> {
 protected:
  void SetUp() override {
    backend_ = GetParam().open();
    if (!backend_) GTEST_SKIP() << "this machine cannot run " << GetParam().name;
  }

  Backend& backend() { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
};

}  // namespace metafuse

/// Declares a suite whose TEST_P cases run once on each back end.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define MF_SUITE_ON_EACH_BACKEND(Suite)                                         \
  class Suite : public OnEachBackend {};                                        \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(backends_under_test()), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
