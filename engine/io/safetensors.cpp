#include "engine/io/safetensors.h"

#include <algorithm>
#include <array>
#include <istream>
#include <nlohmann/json.hpp>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

struct TensorType {
  std::string_view name;
  std::uint64_t bytes;
};

/// In the order of Tensor::values.
constexpr std::array kTensorTypes{TensorType{"I64", 8}, TensorType{"F32", 4}, TensorType{"U8", 1}};
/// As in Python's safetensors.
constexpr std::uint64_t kLongestTensorHeader = 100'000'000;

class SafetensorsReader {
 public:
  SafetensorsReader(std::istream& in, std::uint64_t size, const std::string& path)
      : in_(in), left_(size), path_(path) {}

  TensorFile read() {
    const nlohmann::json header = read_header();
    TensorFile file;
    std::vector<Entry> entries;
    for (const auto& [name, description] : header.items()) {
      if (name == "__metadata__") {
        description.get_to(file.metadata);
      } else {
        entries.push_back(entry_of(name, description));
      }
    }
    std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
    std::uint64_t reached = 0;
    for (const Entry& entry : entries) {
      if (entry.begin != reached)
        refuse(fmt::format("{} does not follow the tensor before it", shown(entry.name)));
      reached = entry.end;
    }
    if (reached != left_) refuse("bytes follow the last tensor");
    check_fits_memory(static_cast<double>(left_), path_);
    for (Entry& entry : entries) {
      Tensor& tensor = file.tensors[entry.name];
      tensor.shape = std::move(entry.shape);
      if (entry.type == 1) tensor.values.emplace<1>();
      if (entry.type == 2) tensor.values.emplace<2>();
      std::visit([&](auto& values) { fill(values, entry.end - entry.begin); }, tensor.values);
    }
    return file;
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError("{}: this is not a whole safetensors file ({}); copy it again, or train again", path_,
                     reason);
  }

 private:
  struct Entry {
    std::string name;
    std::size_t type = 0;
    std::vector<std::int64_t> shape;
    std::uint64_t begin = 0, end = 0;
  };

  void fill(auto& values, std::uint64_t bytes) {
    if (bytes > left_) refuse("it ends too soon");
    values.resize(bytes / sizeof values[0]);
    if (!in_.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes)))
      refuse("it ends too soon");
    left_ -= bytes;
  }

  nlohmann::json read_header() {
    std::vector<std::uint64_t> length;
    fill(length, sizeof length[0]);
    if (length[0] > kLongestTensorHeader) refuse("its header would be longer than 100 MB");
    std::string text;
    fill(text, length[0]);
    nlohmann::json header = nlohmann::json::parse(text);
    if (!header.is_object()) refuse("its header is no JSON object");
    return header;
  }

  std::vector<std::int64_t> sizes_in(const nlohmann::json& list) const {
    if (!list.is_array()) refuse("a shape or an offset is no list");
    std::vector<std::int64_t> sizes;
    for (const nlohmann::json& size : list) {
      if (!size.is_number_unsigned() || size.get<std::uint64_t>() > INT64_MAX)
        refuse("a shape or an offset is no size");
      sizes.push_back(size.get<std::int64_t>());
    }
    return sizes;
  }

  Entry entry_of(const std::string& name, const nlohmann::json& description) const {
    const auto* type =
        std::ranges::find(kTensorTypes, description.at("dtype").get<std::string>(), &TensorType::name);
    if (type == kTensorTypes.end()) {
      throw InputError("{}: {} is not F32, I64 or U8; give a model that a metafuse trainer saved", path_,
                       shown(name));
    }
    const std::vector<std::int64_t> offsets = sizes_in(description.at("data_offsets"));
    if (offsets.size() != 2 || offsets[0] > offsets[1]) refuse(fmt::format("{} has no place", shown(name)));
    Entry entry{name, static_cast<std::size_t>(type - kTensorTypes.begin()),
                sizes_in(description.at("shape")), static_cast<std::uint64_t>(offsets[0]),
                static_cast<std::uint64_t>(offsets[1])};
    if (entry.end > left_) refuse(fmt::format("it ends before {} does", shown(name)));
    std::uint64_t bytes = type->bytes;
    bool overflows = false;
    for (const std::int64_t size : entry.shape)
      overflows = __builtin_mul_overflow(bytes, size, &bytes) || overflows;
    if (overflows || bytes != entry.end - entry.begin)
      refuse(fmt::format("the shape of {} does not match its bytes", shown(name)));
    return entry;
  }

  std::istream& in_;
  std::uint64_t left_;
  const std::string& path_;
};

}  // namespace

void write_safetensors(std::ostream& out, const TensorFile& file) {
  const auto in_order = [&](const auto& visit) {
    for (std::size_t type = 0; type < kTensorTypes.size(); ++type) {
      for (const auto& entry : file.tensors) {
        if (entry.second.values.index() != type) continue;
        std::visit([&](const auto& values) { visit(entry.first, entry.second, std::span(values)); },
                   entry.second.values);
      }
    }
  };
  nlohmann::json header{{"__metadata__", file.metadata}};
  std::size_t offset = 0;
  in_order([&](const std::string& name, const Tensor& tensor, auto values) {
    header[name] = {{"dtype", kTensorTypes[tensor.values.index()].name},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + values.size_bytes()}}};
    offset += values.size_bytes();
  });
  // A path need not be UTF-8, and must not cost the user a finished run.
  std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the tensors, for readers that map the file.
  const std::uint64_t length = text.size();
  write_raw(out, std::span(&length, 1));
  out << text;
  in_order([&](const std::string&, const Tensor&, auto values) { write_raw(out, values); });
}

TensorFile read_safetensors(std::istream& in, std::uint64_t size, const std::string& path) {
  SafetensorsReader reader(in, size, path);
  try {
    return reader.read();
  } catch (const nlohmann::json::exception&) {
    reader.refuse("its header is not the JSON that the format asks for");
  }
}

}  // namespace metafuse
