#include "engine/report/csv_writer.h"

#include <gtest/gtest.h>

#include <set>
#include <sstream>

namespace metafuse {
namespace {

std::string csv_cell(std::string_view text) {
  std::ostringstream out;
  write_csv_row(out, {text});
  return out.str().substr(0, out.str().size() - 1);
}

TEST(CsvWriter, OrdinaryTextAndNumbersAreUnchanged) {
  for (const char* text : {"", "007", "NA", "-1", "+2.5e-3", "'s-Hertogenbosch", "a=b", "a - b", "名前"})
    EXPECT_EQ(csv_cell(text), text);
}

TEST(CsvWriter, FormulasStayText) {
  for (const std::string text : {"=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "＝1", "-inf", "'=1"})
    EXPECT_EQ(csv_cell(text), "'" + text);
}

TEST(CsvWriter, FormulasStayTextWhereASpreadsheetSplitsElsewhere) {
  EXPECT_EQ(csv_cell("a;=1+1;b"), "\"a;'=1+1;b\"");
  EXPECT_EQ(csv_cell("a\n\"=1"), "\"a\n'\"\"=1\"");
  EXPECT_EQ(csv_cell("\t=1"), "\"'\t'=1\"");
}

TEST(CsvWriter, DifferentIdsStayDifferent) {
  std::vector<std::string> ids{""};
  for (std::size_t next = 0; ids[next].size() < 5; ++next) {
    for (const char letter : std::string_view("'\"=-1;\n ")) ids.push_back(ids[next] + letter);
  }
  std::set<std::string> cells;
  for (const std::string& id : ids) cells.insert(csv_cell(id));
  EXPECT_EQ(cells.size(), ids.size());
}

}  // namespace
}  // namespace metafuse
