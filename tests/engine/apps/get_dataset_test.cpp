// Every source here is a local folder; nothing touches the network.
#include <sys/wait.h>

#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

class GetDataset : public testing::Test {
 protected:
  GetDataset() {
    scratch.write("mirror/set/e.txt", "abc");
    scratch.write(
        "set/graph.yaml",
        fmt::format("edges: [{{from: a, to: b, file: e.txt}}]\ndownload:\n  credit: Someone\n  files:\n"
                    "    - name: e.txt\n      url: file://{}\n"
                    "      sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n",
                    scratch.path("mirror/set/e.txt")));
  }

  /// Returns the exit status, and leaves both streams in `output`.
  int run(std::string_view arguments) {
    const std::filesystem::path program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("get_dataset");
    const std::string command = fmt::format("cd '{}' && METAFUSE_DATA=cache '{}' {} >log 2>&1",
                                            scratch.root(), program.string(), arguments);
    const int status = std::system(command.c_str());
    output = scratch.read("log");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  Scratch scratch;
  std::string output;
};

TEST_F(GetDataset, FetchesOnceAndMendsADamagedFile) {
  ASSERT_EQ(run("set"), 0) << output;
  EXPECT_EQ(scratch.read("set/e.txt"), "abc");
  EXPECT_TRUE(mentions(output, {"Someone"}));
  EXPECT_EQ(run("set --from nowhere"), 0);
  EXPECT_TRUE(mentions(output, {"already here"}));
  for (const std::string& mirror :
       {std::string("mirror"), fmt::format("file://{}/mirror/", scratch.root())}) {
    scratch.write("set/e.txt", "ab");
    EXPECT_EQ(run(fmt::format("set/graph.yaml --from '{}'", mirror)), 0) << output;
    EXPECT_EQ(scratch.read("set/e.txt"), "abc");
  }
}

TEST_F(GetDataset, KeepsNothingWithTheWrongHash) {
  scratch.write("mirror/imdb/M_A.txt", "0 0\n");
  EXPECT_EQ(run("imdb --from mirror"), 2);
  EXPECT_TRUE(mentions(output, {"mirror/imdb/M_A.txt", "SHA-256"}));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("cache")));
}

TEST_F(GetDataset, ListsTheSetsAndExplainsFailures) {
  EXPECT_EQ(run(""), 0);
  EXPECT_TRUE(mentions(output, {"imdb", "acm", "dblp"}));
  EXPECT_EQ(run("dbpl --from mirror"), 2);
  EXPECT_TRUE(mentions(output, {"did you mean 'dblp'"}));
  EXPECT_EQ(run("--form mirror"), 2);
  std::filesystem::remove(scratch.path("mirror/set/e.txt"));
  EXPECT_EQ(run("set"), 1);
  EXPECT_TRUE(mentions(output, {"download failed", "--from"}));
}

TEST_F(GetDataset, CopiesThePublicSets) {
  const char* data = std::getenv("METAFUSE_DATA");
  if (data == nullptr) GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  EXPECT_EQ(run(fmt::format("imdb acm dblp amazon-video-half amazon-video amazon-movies aifb fb15k-237 "
                            "wn18rr umls mutag --from '{}'",
                            std::filesystem::absolute(data).string())),
            0)
      << output;
  EXPECT_TRUE(std::filesystem::exists(scratch.path("cache/dblp/labels.npy")));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("cache/amazon-video-half")));
}

}  // namespace
}  // namespace metafuse
