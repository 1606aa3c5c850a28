#include "tests/engine/io/numpy_files.h"

#include <cmath>

#include "engine/graph/load_labels.h"
#include "engine/io/column_file.h"
#include "engine/io/edge_file.h"
#include "engine/io/feature_file.h"
#include "engine/io/npz.h"
#include "tests/engine/property.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

std::vector<float> dense_values(const std::string& path) {
  return std::get<DenseMatrix>(read_features(path)).values;
}

TEST(Npy, EveryLayoutReadsAlike) {
  Scratch scratch;
  for (const std::string& file : {
           npy_file("<f4", "(2, 3)", bytes_of<float>({1, -2, 3, 4, 0, 6})),
           npy_file("<f8", "(2L, 3L)", bytes_of<double>({1, -2, 3, 4, 0, 6}), "False", 2),
           npy_file("<f2", "(2, 3)", bytes_of<std::uint16_t>({0x3C00, 0xC000, 0x4200, 0x4400, 0, 0x4600}),
                    "False", 3),
           npy_file("|i1", "(2, 3)", bytes_of<std::int8_t>({1, -2, 3, 4, 0, 6})),
           npy_file(">i2", "(2, 3)", bytes_of<std::int8_t>({0, 1, -1, -2, 0, 3, 0, 4, 0, 0, 0, 6})),
           npy_file("<i4", "(2, 3)", bytes_of<std::int32_t>({1, 4, -2, 0, 3, 6}), "True"),
       }) {
    EXPECT_EQ(dense_values(scratch.write("x.npy", file)), (std::vector<float>{1, -2, 3, 4, 0, 6})) << file;
  }
  EXPECT_EQ(dense_values(scratch.write("x.npy", npy_file("|b1", "(2,)", bytes_of<char>({1, 0})))),
            (std::vector<float>{1, 0}));
}

TEST(Npy, BadFilesAreRefusedByName) {
  Scratch scratch;
  for (const BadInput& bad : std::vector<BadInput>{
           {"1 2\n", {"x.npy", "numpy.save"}},
           {npy_integers({1, 2}).substr(0, 30), {"header is truncated"}},
           {npy_integers({1, 2, 3}, "(2, 2)"), {"truncated", "(2, 2)"}},
           {npy_integers({1}, "(4611686018427387904, 4)"), {"truncated"}},
           {npy_integers({1, 2}, "(1,)"), {"8 bytes follow"}},
           {npy_integers({1}, "(-1,)"), {"damaged"}},
           {npy_integers({1}, "()"), {"(nodes, features)"}},
           {npy_integers({1}, "(1, 1, 1)"), {"(1, 1, 1)"}},
           {npy_integers({}, "(2000000000, 0)"), {"no features"}},
           {npy_file("|O", "(1,)", "pickle"), {"pickled", "allow_pickle"}},
           {npy_file("<c8", "(1,)", "12345678"), {"'<c8'", "astype"}},
           {npy_file("|S1", "(1,)", "a"), {"strings"}},
           {npy_file("<f4", "(1,)", "1234", "False", 9), {"version 9"}},
           {npy_file("<f4", "(2, 2)", bytes_of<float>({1, 2, NAN, 4})), {"[1, 0]", "nan"}},
           {npy_file("<f8", "(1, 2)", bytes_of<double>({1, 1e300})), {"[0, 1]", "32-bit"}},
       }) {
    EXPECT_TRUE(refuses([&] { read_features(scratch.write("x.npy", bad.input)); }, bad.message));
  }
}

TEST(Npy, Edges) {
  const auto read = [](const std::string& file) {
    return read_edges(Scratch().write("e.npy", file), {EdgeEnd{"a", NodeCount{3, "y.txt"}}, EdgeEnd{"b"}});
  };
  EXPECT_EQ(read(npy_integers({0, INT64_MAX, 2, 5}, "(2, 2)")), (EdgeIds{{{0, 2}, {INT64_MAX, 5}}}));
  EXPECT_EQ(read(npy_file("<f8", "(1, 2)", bytes_of<double>({1, 7}))), (EdgeIds{{{1}, {7}}}));
  for (const BadInput& bad : std::vector<BadInput>{
           {npy_integers({0, 1, 3, 1}, "(2, 2)"), {"e.npy", "[1, 0]", "a 3", "y.txt"}},
           {npy_integers({0, 1, 2, 0, 1, 2}, "(2, 3)"), {"transpose"}},
           {npy_integers({0, 1}), {"(edges, 2)", "(2,)"}},
           {npy_file("<f4", "(1, 2)", bytes_of<float>({0, 2e7})), {"[0, 1]", "int64"}},
       }) {
    EXPECT_TRUE(refuses([&] { read(bad.input); }, bad.message));
  }
}

TEST(Npy, Columns) {
  const auto read = [](const std::string& file) {
    return read_column(Scratch().write("y.npy", file)).values;
  };
  EXPECT_EQ(read(npy_file("<U2", "(2,)", bytes_of<char32_t>({U'é', 0, U'a', U'b'}))),
            (std::vector<std::string>{"é", "ab"}));
  EXPECT_EQ(read(npy_file("<f8", "(2, 1)", bytes_of<double>({2, NAN}))),
            (std::vector<std::string>{"2", "nan"}));
  EXPECT_TRUE(refuses([&] { read(npy_integers({1, 0, 0, 1}, "(2, 2)")); }, {"(nodes,)"}));
}

/// The 2 x 4 matrix [[1, 0, 2, 0], [0, 3, 0, 0]], with what `parts` do not say taken from its CSR form.
NpzMembers scipy_members(const std::string& format, NpzMembers parts = {}) {
  parts.insert({{"format", npy_file("|S3", "()", format)},
                {"shape", npy_integers({2, 4})},
                {"data", npy_integers({1, 2, 3})},
                {"indices", npy_integers({0, 2, 1})},
                {"indptr", npy_integers({0, 2, 3})}});
  return parts;
}

TEST(Npz, EverySparseFormatReadsAlike) {
  const Scratch scratch;
  for (const NpzMembers& members : {
           scipy_members("csr"),
           scipy_members("csr", {{"format", npy_file("<U3", "()", bytes_of<char32_t>({'c', 's', 'r'}))}}),
           scipy_members("csr", {{"data", npy_integers({5, 1, -3, 3})},
                                 {"indices", npy_integers({2, 0, 2, 1})},
                                 {"indptr", npy_integers({0, 3, 4})}}),
           scipy_members("csc", {{"data", npy_integers({1, 3, 2})},
                                 {"indices", npy_integers({0, 1, 0})},
                                 {"indptr", npy_integers({0, 1, 2, 3, 3})}}),
           scipy_members("coo", {{"row", npy_integers({0, 0, 1})}, {"col", npy_integers({0, 2, 1})}}),
           scipy_members("coo", {{"coords", npy_integers({0, 0, 1, 0, 2, 1}, "(2, 3)")}}),
           scipy_members("bsr", {{"data", npy_integers({1, 0, 0, 3, 2, 0, 0, 0}, "(2, 2, 2)")},
                                 {"indices", npy_integers({0, 1})},
                                 {"indptr", npy_integers({0, 2})}}),
           scipy_members("dia", {{"data", npy_integers({1, 3, 9, 9, 9, 2}, "(2, 3)")},
                                 {"offsets", npy_integers({0, 2})}}),
           NpzMembers{{"arr_0", npy_integers({1, 0, 2, 0, 0, 3, 0, 0}, "(2, 4)")}},
       }) {
    for (const bool deflate : {false, true}) {
      EXPECT_EQ(dense_values(write_npz(scratch.path("x.npz"), members, deflate)),
                (std::vector<float>{1, 0, 2, 0, 0, 3, 0, 0}));
    }
  }
  EXPECT_EQ(read_edges(write_npz(scratch.path("e.npz"), scipy_members("csr")), {}),
            (EdgeIds{{{0, 0, 1}, {0, 2, 1}}}));
}

TEST(Npz, BadMatricesAreRefusedByName) {
  const auto refused = [](const NpzMembers& members, const std::vector<std::string>& message) {
    return refuses([&] { read_features(write_npz(Scratch().path("x.npz"), members)); }, message);
  };
  EXPECT_TRUE(refused(scipy_members("lil"), {"'lil'", "tocsr"}));
  EXPECT_TRUE(refused(scipy_members("coo"), {"no array 'row'"}));
  EXPECT_TRUE(
      refused(scipy_members("csr", {{"indices", npy_integers({0, 4, 1})}}), {"x.npz[indices]", "element 1"}));
  EXPECT_TRUE(
      refused(scipy_members("csr", {{"indptr", npy_integers({0, 2, 9})}}), {"[indptr]", "out of range"}));
  EXPECT_TRUE(refused(scipy_members("csr", {{"indptr", npy_integers({0, 2, 1})}}), {"[indptr]", "below"}));
  EXPECT_TRUE(refused(scipy_members("csr", {{"indptr", npy_integers({0, 3})}}), {"[indptr]", "shape (2,)"}));
  EXPECT_TRUE(refused(scipy_members("csr", {{"shape", npy_integers({2, 2000000000})}}), {"too large"}));
  EXPECT_TRUE(
      refused(scipy_members("csr", {{"data", npy_file("<f4", "(3,)", bytes_of<float>({1, INFINITY, 3}))}}),
              {"[0, 2]", "inf"}));
  EXPECT_TRUE(refused({{"a", npy_integers({1})}, {"b", npy_integers({1})}}, {"bundle", "a, b"}));
}

TEST(Npz, BundlesGiveArraysByName) {
  const Scratch scratch;
  NpzFile file(
      write_npz(scratch.path("s.npz"), {{"train", npy_integers({1, 2})}, {"test", npy_integers({7})}}));
  EXPECT_FALSE(file.is_sparse_matrix());
  EXPECT_EQ(file.array("test").integer(0), 7);
  EXPECT_EQ(file.array("train").size(), 2);
  EXPECT_TRUE(refuses([&] { file.array("trian"); }, {"did you mean 'train'"}));
}

TEST(Npz, AMatrixOfLabelsGivesSeveralClassesUnlessItsShapeIsAbsurd) {
  const auto labels = [](const std::vector<std::int64_t>& shape) {
    const NpzMembers members = scipy_members("coo", {{"shape", npy_integers(shape)},
                                                     {"data", npy_integers({1, 1, 1})},
                                                     {"row", npy_integers({0, 0, 1})},
                                                     {"col", npy_integers({0, 2, 1})}});
    return load_labels({.labels = write_npz(Scratch().path("y.npz"), members)}, std::nullopt);
  };
  EXPECT_EQ(labels({2, 3}).values.values, (std::vector<float>{1, 0, 1, 0, 1, 0}));
  EXPECT_TRUE(refuses([&] { labels({30000, 30000}); }, {"y.npz", "too large"}));
}

TEST(Npz, AnAbsurdSizeIsRefusedBeforeUnpacking) {
  const Scratch scratch;
  std::string zip = read_bytes(write_npz(scratch.path("x.npz"), {{"x", npy_integers({1})}}));
  constexpr std::size_t kUnpackedSizeAt = 24;  // In the central directory's entry.
  zip.replace(zip.find("PK\1\2") + kUnpackedSizeAt, 4, bytes_of<std::uint32_t>({3U << 30U}));
  EXPECT_TRUE(refuses([&] { read_features(scratch.write("x.npz", zip)); }, {"x.npz[x]", "3.0 GiB", "limit"}));
}

TEST(Npz, DamageNeverChangesValuesInSilence) {
  Scratch scratch;
  const std::vector<float> expected =
      dense_values(write_npz(scratch.path("x.npz"), scipy_members("csr"), false));
  const std::string whole = scratch.read("x.npz");
  EXPECT_TRUE(refuses([&] { read_features(scratch.write("x.npz", whole.substr(0, whole.size() / 2))); },
                      {"truncated"}));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] + 1);
    try {
      EXPECT_EQ(dense_values(scratch.write("x.npz", damaged)), expected) << at;
    } catch (const InputError& error) {
      EXPECT_TRUE(mentions(error.what(), {"x.npz"}));
    }
  }
}

TEST(Npy, AnyChangedHeaderIsReadWithinTheFileOrRefused) {
  EXPECT_TRUE(holds([](const std::vector<std::uint8_t>& picks) {
    constexpr std::string_view kAlphabet = "0123456789(), '<>fiuU";
    std::string file = npy_integers({1, 2, 3, 4}, "(2, 2)");
    for (std::size_t i = 0; i + 1 < std::min<std::size_t>(picks.size(), 4); i += 2) {
      file[picks[i] % file.size()] = kAlphabet[picks[i + 1] % kAlphabet.size()];
    }
    try {
      const NpyArray array(file, "x.npy");
      return array.size() <= std::ssize(file) && (array.size() == 0 || !array.text(array.size() - 1).empty());
    } catch (const InputError& error) {
      return std::string_view(error.what()).starts_with("x.npy: ");
    }
  }));
}

}  // namespace
}  // namespace metafuse
