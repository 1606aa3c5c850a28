#include "engine/io/csv_table.h"

#include <zlib.h>

#include <algorithm>
#include <map>

#include "engine/io/id_table.h"
#include "tests/engine/property.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

using CsvRows = std::vector<std::pair<std::string, std::string>>;

CsvRows csv_rows(std::string_view text) {
  CsvTable table(Scratch().write("t.csv", text), {"user_id", "item"});
  CsvRows rows;
  while (table.next_row()) rows.emplace_back(table[table.column("user_id")], table[table.column("item")]);
  return rows;
}

std::string gzip_of(std::string_view text) {
  const Scratch scratch;
  gzFile file = gzopen(scratch.path("t.gz").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return scratch.read("t.gz");
}

std::string spelt_with(std::string_view alphabet, const std::vector<std::uint8_t>& picks) {
  std::string text;
  for (const std::uint8_t pick : picks) text += alphabet[pick % alphabet.size()];
  return text;
}

TEST(CsvTable, EveryWayOfSavingReadsAlike) {
  const CsvRows expected{{"007", "12\" single"}, {"#b", ""}};
  for (const std::string& text : std::vector<std::string>{
           "user_id,item\n007,12\" single\n#b,\n", "\uFEFFUser ID;Item\r\n007;\"12\"\" single\"\r\n#b;",
           "Sales, by item\n\nitem\tuser-id\n12\" single\t007\n\t\n\t#b\n",
           "sep=|\ruser_id|item||\r007|12\" single||\r#b|||\r",
           ",\"user_id\" , item\n0, 007\u00A0, 12\" single \n,,\n1,#b,\"\"\n\n",
           "# user_id,item,notes\n007,12\" single,\"a,\n\nb\"\n#b,,\n",
           gzip_of("user_id,item\n007,12\" si") + gzip_of("ngle\n#b,\n")}) {
    EXPECT_EQ(csv_rows(text), expected) << text;
  }
}

TEST(CsvTable, FaultsNameTheLineAndTheCause) {
  const std::string packed = gzip_of("user_id,item\na,b\n");
  for (const BadInput& bad : std::vector<BadInput>{
           {"", {"t.csv", "no header"}},
           {"Title\nuser_id;itme\n", {"t.csv:2", "did you mean 'itme'"}},
           {"user_id,item,item\n", {"t.csv:1", "2 and 3"}},
           {"user_id,item\n\"a\nb\",c\nd,e,f\n", {"t.csv:4", "3 cell(s)", "quotes"}},
           {"user_id,item\na,b\nc", {"t.csv:3", "complete"}},
           {"user_id,item\na,\"b\nc,d\n", {"t.csv:2", "not closed"}},
           {"user_id,item\na,\"b\nc,\"d\"\n", {"t.csv:2", "line 3", "closing quote"}},
           {"user_id,item\na,b\nuser_id,item\n", {"t.csv:3", "joined"}},
           {"user_id,item\na,1\nTotal,1\n,\n", {"t.csv:3", "totals"}},
           {"user_id,item\na,caf\xE9\n", {"t.csv:2", "UTF-8"}},
           {packed.substr(0, packed.size() - 1), {"t.csv", "truncated"}},
           {packed + "more", {"t.csv", "damaged"}},
       }) {
    EXPECT_TRUE(refuses([&] { csv_rows(bad.input); }, bad.message)) << bad.input;
  }
}

TEST(CsvTable, GzipMayPackWellButNotBeABomb) {
  const std::string megabyte(1 << 20, '\n');
  const std::string member = gzip_of(megabyte);
  EXPECT_TRUE(read_text(Scratch().write("t.gz", member)) == megabyte);
  std::string bomb;
  for (int copy = 0; copy < 400; ++copy) bomb += member;
  EXPECT_TRUE(refuses([&] { csv_rows(bomb); }, {"t.csv", "gunzip"}));
}

TEST(CsvTable, AnyCellSurvivesAnyDialect) {
  EXPECT_TRUE(holds([](const std::vector<std::vector<std::uint8_t>>& drawn, std::uint8_t dialect) {
    const char separator = ",;\t|"[dialect % 4];
    const char* end = dialect % 3 == 0 ? "\r\n" : "\n";
    std::string text = fmt::format("item{}user_id{}", separator, end);
    CsvRows rows;
    for (const std::vector<std::uint8_t>& picks : drawn) {
      rows.emplace_back(std::to_string(rows.size()), "<" + spelt_with("a0\",;|\t\n #", picks) + ">");
      // Lines that look like rows are one cell only where a doubled quote shows that this is meant.
      if (rows.back().second.find('\n') != std::string::npos) rows.back().second += '"';
      text += '"';
      for (const char letter : rows.back().second) text.append(letter == '"' ? 2 : 1, letter);
      text += fmt::format("\"{}{}{}", separator, rows.back().first, end);
    }
    return csv_rows(dialect % 5 == 0 ? gzip_of(text) : text) == rows;
  }));
}

TEST(CsvTable, WithoutQuotesNoRowIsLost) {
  EXPECT_TRUE(holds([](const std::vector<std::array<std::vector<std::uint8_t>, 2>>& drawn) {
    std::string text = "user_id,item\n";
    std::size_t filled = 0;
    for (const auto& [first, second] : drawn) {
      const std::string line = spelt_with("a#; \t", first) + "," + spelt_with("a#; \t", second) + "\n";
      filled += line.find_first_of("a#;") == std::string::npos ? 0 : 1;
      text += line;
    }
    return csv_rows(text).size() == filled;
  }));
}

TEST(IdTable, AgreesWithAMapAndSortsWhateverTheOrder) {
  EXPECT_TRUE(holds([](const std::vector<std::vector<std::uint8_t>>& drawn) {
    IdTable table;
    std::map<std::string, std::int32_t> numbers;
    for (std::vector<std::uint8_t> picks : drawn) {
      picks.resize(picks.size() % 16);
      const std::string id = spelt_with("001a-", picks);
      if (table.add(id) != numbers.try_emplace(id, numbers.size()).first->second) return false;
    }
    IdTable other;
    for (const auto& [id, number] : numbers) other.add(id);
    other.sort();
    const std::vector<std::int32_t> rank = table.sort();
    return table.strings() == other.strings() && !table.find("none") &&
           std::ranges::all_of(numbers, [&](const auto& entry) {
             return table.find(entry.first) == rank[entry.second] && table[rank[entry.second]] == entry.first;
           });
  }));
  IdTable table({"b", "a10", "a2", "a02", "10", "9", "a"});
  table.sort();
  EXPECT_EQ(table.strings(), (std::vector<std::string>{"9", "10", "a", "a02", "a2", "a10", "b"}));
}

}  // namespace
}  // namespace metafuse
