// Builds .npy and .npz files byte by byte, independently of the engine's writer.
#pragma once

#include <fmt/format.h>
#include <minizip/zip.h>

#include <map>
#include <string>
#include <vector>

namespace metafuse {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy_file(std::string_view descr, std::string_view shape, std::string_view data,
                            std::string_view fortran_order = "False", char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", descr, fortran_order, shape);
  const std::string length = bytes_of<std::size_t>({header.size()}).substr(0, version == 1 ? 2 : 4);
  return fmt::format("\x93NUMPY{}{}{}{}{}", version, '\0', length, header, data);
}

inline std::string npy_integers(const std::vector<std::int64_t>& values, std::string shape = "") {
  if (shape.empty()) shape = fmt::format("({},)", values.size());
  return npy_file("<i8", shape, bytes_of(values));
}

using NpzMembers = std::map<std::string, std::string>;

/// Local headers take the ZIP64 form, as recent NumPy's do.
inline std::string write_npz(std::string path, const NpzMembers& members, bool deflate = true) {
  zipFile zip = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, bytes] : members) {
    zipOpenNewFileInZip64(zip, (name + ".npy").c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr,
                          deflate ? Z_DEFLATED : 0, deflate ? 6 : 0, /*zip64=*/1);
    zipWriteInFileInZip(zip, bytes.data(), bytes.size());
    zipCloseFileInZip(zip);
  }
  zipClose(zip, nullptr);
  return path;
}

}  // namespace metafuse
