#include "engine/io/safetensors.h"

#include <algorithm>

#include "engine/error.h"
#include "tests/engine/property.h"

namespace metafuse {
namespace {

std::string safetensors_bytes(const TensorFile& file) {
  std::ostringstream out;
  write_safetensors(out, file);
  return out.str();
}

TensorFile read_tensor_bytes(const std::string& bytes) {
  std::istringstream in(bytes);
  return read_safetensors(in, bytes.size(), "model");
}

std::string with_length(const std::string& header) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
}

TensorFile drawn_tensor_file() {
  TensorFile file{{{"key", "\"välue\""}}};
  for (int tensor = *rc::gen::inRange(0, 5); tensor > 0; --tensor) {
    const std::int64_t rows = *rc::gen::inRange(0, 4);
    const std::int64_t columns = *rc::gen::inRange(0, 4);
    Tensor& own = file.tensors[std::to_string(tensor)] = {{rows, columns}};
    const int type = *rc::gen::inRange(0, 3);
    if (type == 0)
      own.values = std::vector<std::int64_t>(rows * columns, *rc::gen::arbitrary<std::int64_t>());
    if (type == 1) own.values = std::vector<float>(rows * columns, *rc::gen::arbitrary<float>());
    if (type == 2) own.values = std::string(rows * columns, *rc::gen::arbitrary<char>());
  }
  return file;
}

TEST(Safetensors, TensorsAreAlignedAndLieEndToEnd) {
  const std::string bytes = safetensors_bytes(
      {{{"model", "hmsg"}}, {{"a", {{1}, std::string("x")}}, {"w", {{1, 2}, std::vector<float>{1, 2}}}}});
  std::string header =
      R"({"__metadata__":{"model":"hmsg"},"a":{"data_offsets":[8,9],"dtype":"U8","shape":[1]},)"
      R"("w":{"data_offsets":[0,8],"dtype":"F32","shape":[1,2]}})";
  header.resize((header.size() + 7) / 8 * 8, ' ');
  EXPECT_EQ(bytes, with_length(header) + std::string("\0\0\x80\x3f\0\0\0\x40x", 9));
}

TEST(Safetensors, WhatIsWrittenIsRead) {
  EXPECT_TRUE(holds([] {
    const TensorFile file = drawn_tensor_file();
    return read_tensor_bytes(safetensors_bytes(file)) == file;
  }));
}

TEST(Safetensors, AFileThatIsCutOrLongerIsRefused) {
  EXPECT_TRUE(holds([] {
    std::string bytes = safetensors_bytes(drawn_tensor_file());
    const std::size_t size = *rc::gen::inRange<std::size_t>(0, bytes.size() + 3);
    bytes.resize(size == bytes.size() ? size + 1 : size);
    RC_ASSERT_THROWS_AS(read_tensor_bytes(bytes), InputError);
  }));
}

TEST(Safetensors, AChangedByteIsReadOrRefused) {
  EXPECT_TRUE(holds([] {
    std::string bytes = safetensors_bytes(drawn_tensor_file());
    bytes[*rc::gen::inRange<std::size_t>(0, bytes.size())] =
        *rc::gen::elementOf(std::string("09-.,[]{}\"\xff"));
    try {
      return std::ranges::all_of(read_tensor_bytes(bytes).tensors, [](const auto& entry) {
        std::int64_t count = 1;
        for (const std::int64_t size : entry.second.shape) count *= size;
        return std::visit([&](const auto& values) { return std::ssize(values) == count; },
                          entry.second.values);
      });
    } catch (const InputError&) {
      return true;
    }
  }));
}

TEST(Safetensors, AbsurdSizesAreRefused) {
  for (const std::string entry :
       {R"("shape":[1125899906842624],"data_offsets":[0,4503599627370496])",
        R"("shape":[4611686018427387905],"data_offsets":[0,4])", R"("shape":[-1,-1],"data_offsets":[0,4])",
        R"("shape":[1e30],"data_offsets":[0,4])"}) {
    EXPECT_THROW(read_tensor_bytes(with_length(R"({"w":{"dtype":"F32",)" + entry + "}}") + "1234"),
                 InputError)
        << entry;
  }
  EXPECT_THROW(read_tensor_bytes(std::string(16, '\x7f')), InputError);
}

}  // namespace
}  // namespace metafuse
