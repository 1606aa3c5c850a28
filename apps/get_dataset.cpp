// Fetches the files that a manifest lists under `download`, and keeps only those whose SHA-256 is right.
#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <filesystem>
#include <memory>

#include "engine/error.h"
#include "engine/io/datasets.h"
#include "engine/io/file.h"

namespace metafuse {
namespace {

namespace fs = std::filesystem;

std::string sha256_of(const std::string& bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::size_t append_block(char* block, std::size_t /*always_one*/, std::size_t size, void* bytes) {
  static_cast<std::string*>(bytes)->append(block, size);
  return size;
}

std::string download(const std::string& url) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  std::string bytes;
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "https,http,file");
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  // Give up on a server that sends nothing for a minute.
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, 60L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 60L);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append_block);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &bytes);
  if (const CURLcode status = curl_easy_perform(curl.get()); status != CURLE_OK) {
    throw std::runtime_error(
        fmt::format("{}: the download failed ({}); try again, or name a copy with --from", url,
                    reason[0] != '\0' ? reason.data() : curl_easy_strerror(status)));
  }
  return bytes;
}

void save_atomically(const fs::path& path, const std::string& bytes) {
  const std::string partial = fmt::format("{}.{}.part", path.string(), getpid());
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  if (!failure) failure = write_file(partial, [&](std::ostream& out) { out << bytes; });
  if (!failure) fs::rename(partial, path, failure);
  if (!failure) return;
  const std::string reason = failure.message();
  fs::remove(partial, failure);
  throw InputError("{}: cannot be written ({}); set METAFUSE_DATA to a folder that can", path.string(),
                   reason);
}

void fetch_set(const std::string& name, const std::string& mirror) {
  if (name == "demo") throw InputError("demo is generated and has no files; train on it with --data demo");
  const Manifest manifest = find_manifest(name);
  if (manifest.downloads.empty())
    throw InputError("{}: there is nothing to fetch; list files under `download`", manifest.origin);
  const fs::path folder = fs::absolute(fs::path(manifest.folder) / ".").lexically_normal().parent_path();
  for (const Manifest::Download& file : manifest.downloads) {
    const fs::path path = folder / file.name;
    if (fs::is_regular_file(path) && sha256_of(read_bytes(path)) == file.sha256) {
      fmt::print(stderr, "{}: already here\n", file.name);
      continue;
    }
    const std::string source = mirror.empty() ? file.url : (mirror / folder.filename() / file.name).string();
    fmt::print(stderr, "{}: fetching {}\n", file.name, source);
    const bool is_url = mirror.empty() || mirror.find("://") != std::string::npos;
    const std::string bytes = is_url ? download(source) : read_bytes(source);
    if (const std::string sha256 = sha256_of(bytes); sha256 != file.sha256) {
      throw InputError(
          "{}: the SHA-256 is {}, not {}, so the file was not kept; try again, or name another copy with "
          "--from",
          source, sha256, file.sha256);
    }
    save_atomically(path, bytes);
  }
  if (!manifest.credit.empty()) fmt::print(stderr, "Published by {}\n", manifest.credit);
  fmt::print("{}\n", folder.string());
}

int get_dataset(int argc, char** argv) {
  CLI::App app(
      "Downloads public data sets into $METAFUSE_DATA, or else your cache folder, and checks their SHA-256.");
  std::vector<std::string> names;
  std::string mirror;
  app.add_option("sets", names,
                 "Public sets, or manifests with a `download` key; with none, the public sets are listed");
  app.add_option("--from", mirror, "Takes the files from a mirror that holds <set>/<file>")
      ->type_name("URL|FOLDER");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (names.empty()) {
    for (const std::string& name : public_set_names())
      fmt::print("{:<17} {}\n", name, find_manifest(name).credit);
  }
  for (const std::string& name : names) fetch_set(name, mirror);
  return 0;
}

}  // namespace
}  // namespace metafuse

int main(int argc, char** argv) {
  try {
    return metafuse::get_dataset(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return dynamic_cast<const metafuse::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
