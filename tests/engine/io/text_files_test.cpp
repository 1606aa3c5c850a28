#include "engine/io/column_file.h"
#include "engine/io/edge_file.h"
#include "engine/io/feature_file.h"
#include "tests/engine/property.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

EdgeIds edges_from_text(std::string_view text) {
  return read_edges(Scratch().write("e.txt", text),
                    {EdgeEnd{"movie", NodeCount{4, "x.npy"}}, EdgeEnd{"actor"}});
}

TEST(TextFiles, EveryWayOfSavingEdgesReadsAlike) {
  const EdgeIds expected{{{0, 3}, {10, 2}}};
  for (const char* text : {"0\t10\n3\t2\n", "0 10\n3 2", "0,10\r\n3,2\r\n", "0;10\r3;2\r",
                           "\uFEFF0, 10\n3, 2\n", "# movie actor\n\n  0   10  \n \n3 2 # last\n\n",
                           "0.0 10.0\n3.0 2.0\n", "0.000e+00 1.000e+01\n3.000e+00 2.000e+00\n",
                           "\"0\",\"10\"\n\"3\" \"2\"\n", "0,10,,\n,,,\n3,2,,\n", "0\u00A0;+10\n3;2\n"}) {
    EXPECT_EQ(edges_from_text(text), expected) << text;
  }
}

TEST(TextFiles, FurtherEdgeColumnsAreIgnoredWithANote) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(edges_from_text("0 1 0.5\n1 2 x\n2 3 4\n"), (EdgeIds{{{0, 1, 2}, {1, 2, 3}}}));
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"e.txt", "first 2 of 3 columns"}));
}

TEST(TextFiles, BadEdgesNameThePlaceAndTheCause) {
  for (const BadInput& bad : std::vector<BadInput>{
           {"movie,actor\n0,1\n", {"e.txt:1", "'movie'", "header"}},
           {"movie actor\n0 1\n", {"e.txt:1", "header"}},
           {",0,1\n0,0,1\n", {"e.txt:1", "index=False"}},
           {"0 1\n4 1\n", {"e.txt:2", "movie 4", "x.npy", "0 to 3", "count from 0"}},
           {"0 1\r\n\r\n1 -2\r\n", {"e.txt:3", "actor -2", "negative"}},
           {"0 1\n1 2.5\n", {"e.txt:2", "column 2", "'2.5'"}},
           {"0 1.23457E+11\n", {"e.txt:1", "in full"}},
           {"0 99999999999999999999\n", {"e.txt:1", "2^63"}},
           {"0 1\n2", {"e.txt:2", "1 cell(s)", "complete"}},
           {"0\n1\n", {"e.txt:1", "two ids"}},
           {"0 1 2 3\n4 5 6 7\n", {"edge_index", "transpose"}},
           {"0,1\n#N/A,2\n", {"e.txt:2", "spreadsheet"}},
           {"0,\"1\n", {"e.txt:1", "not closed"}},
           {"0,\"1\"2\n", {"e.txt:1", "closing quote"}},
           {"0 1\n# caf\xE9\n", {"e.txt:2", "UTF-8"}},
           {std::string("0\0 \0001\0", 6), {"e.txt:1", "UTF-8"}},
           {"\x1f\x8b\x08", {"gzip", "truncated"}},
       }) {
    EXPECT_TRUE(refuses([&] { edges_from_text(bad.input); }, bad.message)) << bad.input;
  }
}

TEST(TextFiles, UnreadableFilesGiveTheReason) {
  const Scratch scratch;
  for (const char* name : {"none.txt", "none.npy", "none.npz"}) {
    EXPECT_TRUE(refuses([&] { read_features(scratch.path(name)); }, {name, "No such file"}));
  }
  EXPECT_TRUE(refuses([&] { read_features(scratch.root()); }, {"Is a directory"}));
}

TEST(TextFiles, Features) {
  Scratch scratch;
  const std::string path = scratch.write("x.csv", "0.5,-2,0\n1e2,.25,3\n");
  const auto matrix = std::get<DenseMatrix>(read_features(path));
  EXPECT_EQ(matrix.rows, 2);
  EXPECT_EQ(matrix.values, (std::vector<float>{0.5, -2, 0, 100, 0.25, 3}));
  EXPECT_EQ(std::get<DenseMatrix>(read_features(path, true)).values, (std::vector<float>{1, 1, 0, 1, 1, 1}));
  for (const BadInput& bad : std::vector<BadInput>{
           {"1 2\n3 nan\n", {"x.csv:2", "column 2", "finite"}},
           {"1 -inf\n", {"x.csv:1", "'-inf'"}},
           {"1 1e39\n", {"x.csv:1", "32-bit"}},
           {"1,,2\n", {"column 2", "fill it in"}},
           {"0,5;1,5\n", {"'0,5'", "decimal point"}},
           {"0,5 1,5\n", {"x.csv:1", "'5 1'"}},
           {"1 2\n3 4 5\n", {"x.csv:2", "line 1 has 2"}},
           {"# nothing\n", {"no features"}},
       }) {
    EXPECT_TRUE(refuses([&] { read_features(scratch.write("x.csv", bad.input)); }, bad.message)) << bad.input;
  }
}

TEST(TextFiles, WordsStayWhole) {
  const Column column =
      read_column(Scratch().write("y.txt", "sea lion \nC#\nTeam #1\n\"a, \"\"b\"\"\"\n\"\"\ncafé # no\n"));
  EXPECT_EQ(column.values, (std::vector<std::string>{"sea lion", "C#", "Team #1", "a, \"b\"", "", "café"}));
}

TEST(TextFiles, AnyFloatSurvivesAnyDialect) {
  Scratch scratch;
  EXPECT_TRUE(holds([&](const std::vector<float>& drawn, std::uint8_t dialect) {
    std::vector<float> values{1, 2};
    for (const float value : drawn) values.insert(values.end(), {value, 3});
    std::string text;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      text += fmt::format("{:.9g}{}{}{}", values[i], "\t ,;"[dialect % 4], values[i + 1],
                          dialect % 3 == 0 ? "\r\n" : "\n");
    }
    return std::get<DenseMatrix>(read_features(scratch.write("x.txt", text))).values == values;
  }));
}

TEST(TextFiles, AnyTextIsReadOrRefusedByName) {
  Scratch scratch;
  EXPECT_TRUE(holds([&](const std::vector<std::uint8_t>& picks) {
    constexpr std::string_view kAlphabet = "0011e.-\"\",; \t#\r\n\n";
    std::string text;
    for (const std::uint8_t pick : picks) text += kAlphabet[pick % kAlphabet.size()];
    try {
      return std::ssize(read_column(scratch.write("y.txt", text)).values) <= std::ssize(text);
    } catch (const InputError& error) {
      return static_cast<bool>(mentions(error.what(), {"y.txt"}));
    }
  }));
}

}  // namespace
}  // namespace metafuse
