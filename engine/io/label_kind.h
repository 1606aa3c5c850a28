#pragma once

#include <cstdint>

namespace metafuse {

enum class LabelKind : std::uint8_t { one_class, several_classes, numbers };

}  // namespace metafuse
