#include "engine/formats/triples.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/folder.h"
#include "engine/formats/part_files.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/io/spelling.h"
#include "engine/io/text_table.h"

namespace metafuse {
namespace {

/// Where the head, the relation and the tail stand in a line.
using TripleColumns = std::array<std::size_t, 3>;
constexpr TripleColumns kUsualTripleColumns{0, 1, 2};

/// A column's name in lower case, with head_id as good as head.
std::string role_in_header(std::string_view name) {
  std::string role = lower_case(name);
  for (const std::string_view ending : {"_id", " id", "_name", " name"}) {
    if (role.ends_with(ending)) role.resize(role.size() - ending.size());
  }
  return role;
}

std::optional<TripleColumns> columns_named_by(const std::vector<std::string_view>& header) {
  const std::array<std::vector<std::string_view>, 3> roles{
      {{"head", "h", "subject", "s", "source", "src", "from", "head_entity", "entity1"},
       {"relation", "r", "rel", "predicate", "p", "property", "type", "edge_type", "relationship"},
       {"tail", "t", "object", "o", "target", "dst", "destination", "to", "tail_entity", "entity2"}}};
  TripleColumns columns{};
  for (std::size_t role = 0; role < roles.size(); ++role) {
    const auto is_role = [&](const std::string& name) { return std::ranges::contains(roles[role], name); };
    auto found = std::ranges::find_if(header, is_role, lower_case);
    if (found == header.end()) found = std::ranges::find_if(header, is_role, role_in_header);
    if (found == header.end()) return std::nullopt;
    columns[role] = found - header.begin();
  }
  return columns;
}

/// Takes one file's lines, of which the first may be a header.
class TripleRows {
 public:
  TripleRows(const std::string& path, NamedFacts& facts, Part part)
      : path_(path),
        facts_(facts),
        part_(part),
        earlier_entities_(facts.entities.size()),
        earlier_relations_(facts.relations.size()) {}

  const std::string& path() const { return path_; }
  bool has_header() const { return !header_.empty(); }
  bool has_usual_order() const { return columns_ == kUsualTripleColumns; }

  template <class Lines>
  void add(const std::vector<std::string_view>& cells, const Lines& lines) {
    if (!std::exchange(started_, true)) {
      if (const std::optional<TripleColumns> named = columns_named_by(cells)) {
        columns_ = *named;
        width_ = cells.size();
        header_.assign(cells.begin(), cells.end());
        return;
      }
    }
    if (cells.size() > width_ || cells.size() <= std::ranges::max(columns_)) {
      throw InputError(
          "{}: this line has {} field(s), not {}; write head, relation and tail with tabs between them, or "
          "start "
          "the file with a header that names those columns",
          lines.place(), cells.size(), width_);
    }
    const auto [head, relation, tail] = columns_;
    if (cells[head].empty() || cells[relation].empty() || cells[tail].empty())
      throw InputError("{}: a name is empty; fill it in or delete the line", lines.place());
    if (rows_++ == 0) find_further_columns(cells);
    const Part part = part_of(cells, lines.line());
    if (part == Part::none || !is_true(cells, lines)) {
      ++(part == Part::none ? in_no_part_ : untrue_);
      return;
    }
    const Fact fact = facts_.fact(cells[head], cells[relation], cells[tail]);
    if (part == Part::train) {
      check_listed(fact.head, facts_.listed_entities, cells[head], lines);
      check_listed(fact.relation, facts_.listed_relations, cells[relation], lines);
      check_listed(fact.tail, facts_.listed_entities, cells[tail], lines);
    }
    facts_of(part).push_back(fact);
  }

  void finish() const {
    if (facts_of(part_).empty())
      throw InputError("{}: there are no triples in this file{}; add some, or move it away", path_,
                       rows_ > 0 ? " that are true and in its part of the split" : "");
    if (untrue_ > 0) note(fmt::format("{}: {} triple(s) are marked as false, and left out", path_, untrue_));
    if (in_no_part_ > 0)
      note(fmt::format("{}: {} triple(s) are in no part of the split, and left out", path_, in_no_part_));
    if (has_header()) return;
    check_first_row();
    if (part_ == Part::train && facts_.listed_relations == 0) check_order();
  }

 private:
  std::vector<Fact>& facts_of(Part part) const {
    return part == Part::train ? facts_.train : (part == Part::test ? facts_.test : facts_.validation);
  }

  /// A column of truth is known by its name, and the split's by that or by its first cell.
  void find_further_columns(const std::vector<std::string_view>& first) {
    constexpr std::array kTruthNames{"label", "labels",  "y",        "truth",
                                     "true",  "is_true", "positive", "is_positive"};
    std::vector<std::string> unread;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      if (std::ranges::contains(columns_, column)) continue;
      const std::string name = lower_case(header_[column]);
      if (!split_ && (name == "split" || part_called(cell_at(first, column)) != Part::none)) {
        split_ = column;
        split_cell_ = {.path = path_, .values = {""}, .lines = {0}, .name = header_[column]};
      } else if (!truth_ && std::ranges::contains(kTruthNames, name)) {
        truth_ = column;
      } else if (!name.empty()) {
        unread.push_back(shown(header_[column]));
      }
    }
    if (!unread.empty()) note(fmt::format("{}: the column(s) {} are not read", path_, listed(unread)));
  }

  static std::string_view cell_at(const std::vector<std::string_view>& cells, std::size_t column) {
    return column < cells.size() ? cells[column] : "";
  }

  Part part_of(const std::vector<std::string_view>& cells, std::int64_t line) {
    if (!split_) return part_;
    split_cell_.values[0] = cell_at(cells, *split_);
    split_cell_.lines[0] = line;
    return part_in_file(split_cell_, 0, part_);
  }

  template <class Lines>
  bool is_true(const std::vector<std::string_view>& cells, const Lines& lines) const {
    if (!truth_) return true;
    const std::string cell = lower_case(cell_at(cells, *truth_));
    const std::int64_t number = parse_integer(cell).value_or(2);
    if (number == 1 || cell == "true" || cell == "yes") return true;
    if (number == 0 || number == -1 || cell == "false" || cell == "no") return false;
    throw InputError(
        "{}: column {} holds {}; write 1 for a true triple and 0 or -1 for a false one or, if the column "
        "means "
        "something else, rename it",
        lines.place(), shown(header_[*truth_]), shown(cell));
  }

  /// A title, or a header in other words, has three names that nothing else has.
  void check_first_row() const {
    constexpr std::size_t kTellingRows = 10;
    const std::vector<Fact>& rows = facts_of(part_);
    const Fact& first = rows.front();
    if (first.relation < earlier_relations_ || std::ranges::count(rows, first.relation, &Fact::relation) > 1)
      return;
    const auto is_lone = [&](std::int32_t entity) {
      return entity >= earlier_entities_ && std::ranges::count_if(rows, [&](const Fact& fact) {
                                              return fact.head == entity || fact.tail == entity;
                                            }) == 1;
    };
    const bool relations_repeat = std::cmp_less(facts_.relations.size() - earlier_relations_, rows.size());
    if ((relations_repeat || rows.size() > kTellingRows) && is_lone(first.head) && is_lone(first.tail)) {
      throw InputError(
          "{}: {}, {} and {} occur only on the first line, which looks like a header or a title; start a "
          "file of "
          "triples with the header head, relation, tail, in its own order, and describe any other table of "
          "edges "
          "in a manifest",
          path_, shown(facts_.entities[first.head]), shown(facts_.relations[first.relation]),
          shown(facts_.entities[first.tail]));
    }
    if (rows.size() > kTellingRows) {
      note(
          fmt::format("{}: only the first line has the relation {}; if that is a header, name its columns "
                      "head, relation and tail",
                      path_, shown(facts_.relations[first.relation])));
    }
  }

  /// Some sets list head, tail and relation, which would make every entity a relation.
  void check_order() const {
    std::vector<char> is_tail(facts_.entities.size());
    for (const Fact& fact : facts_.train) is_tail[fact.tail] = 1;
    std::int32_t also_entities = 0;
    for (std::int32_t relation = 0; relation < facts_.relations.size(); ++relation)
      also_entities += facts_.entities.find(facts_.relations[relation]) ? 1 : 0;
    const auto tails = std::ranges::count(is_tail, 1);
    if (facts_.relations.size() > 2 * tails && 2 * also_entities > facts_.relations.size()) {
      throw InputError(
          "{}: the second column has {} names, most of them entities, and the third only {}, so the order "
          "may be "
          "head, tail, relation; start each file with a header that gives the order in those words",
          path_, facts_.relations.size(), tails);
    }
  }

  template <class Lines>
  static void check_listed(std::int32_t number, std::int32_t listed, std::string_view name,
                           const Lines& lines) {
    if (listed == 0 || number < listed) return;
    throw InputError("{}: {} is not in the dictionary; add it there, or move the dictionary away",
                     lines.place(), shown(name));
  }

  std::string path_;
  NamedFacts& facts_;
  Part part_;
  std::int32_t earlier_entities_, earlier_relations_;  ///< How many the files before this one named.
  std::vector<std::string> header_;
  TripleColumns columns_ = kUsualTripleColumns;
  std::optional<std::size_t> split_, truth_;
  Column split_cell_;
  std::size_t width_ = 3;
  std::int64_t rows_ = 0, untrue_ = 0, in_no_part_ = 0;
  bool started_ = false;
};

/// For a file whose first line has three words. Names may hold commas as well as spaces, so all lines decide.
bool commas_part_every_line(const std::string& path) {
  bool spaced = true;
  for (FieldLines lines(path, ' '); lines.next();) {
    if (std::ranges::count(lines.text(), ',') < 2 && std::ranges::count(lines.text(), ';') < 2) return false;
    spaced = spaced && lines.fields().size() == 3;
  }
  if (!spaced) return true;
  throw InputError(
      "{}: every line can be parted at its spaces as well as at its commas or semicolons; end the file's "
      "name in "
      ".csv, or put tabs between the fields",
      path);
}

/// Whether the first line has every field in quotes, or commas or semicolons between them.
bool saved_by_spreadsheet(const FieldLines& first, bool tabs) {
  const std::vector<std::string_view>& fields = first.fields();
  if (std::ranges::all_of(
          fields, [](std::string_view field) { return field.starts_with('"') && field.ends_with('"'); }))
    return true;
  return !tabs && first.text().find_first_of(",;") != std::string_view::npos &&
         (fields.size() != 3 || plain_name(first.path()).ends_with(".csv") || fields[0].ends_with(',') ||
          commas_part_every_line(first.path()));
}

TripleRows read_triple_file(const std::string& path, NamedFacts& facts, Part part) {
  TripleRows rows(path, facts, part);
  FieldLines lines(path, '\t');
  if (lines.next()) {
    const bool tabs = lines.text().find('\t') != std::string_view::npos;
    if (!tabs) lines.set_separator(' ');
    if (saved_by_spreadsheet(lines, tabs)) {
      for (TextTable table(path); table.next_row();) rows.add(table.cells(), table);
    } else {
      do {
        if (!tabs && lines.text().find('\t') != std::string_view::npos) {
          throw InputError(
              "{}: this line has tabs but the first has none; delete any title or comment, and part all the "
              "fields alike",
              lines.place());
        }
        rows.add(lines.fields(), lines);
      } while (lines.next());
    }
  }
  rows.finish();
  return rows;
}

void check_orders_agree(const std::vector<TripleRows>& files) {
  const auto unusual = std::ranges::find(files, false, &TripleRows::has_usual_order);
  const auto bare = std::ranges::find(files, false, &TripleRows::has_header);
  if (unusual == files.end() || bare == files.end()) return;
  throw InputError(
      "{}: there is no header, but that of {} gives an order other than head, relation, tail; start each "
      "file with "
      "a header",
      bare->path(), unusual->path());
}

/// OpenKE's files start with their number of lines, which only serves as a check.
std::int64_t read_count_line(FieldLines& lines) {
  if (!lines.next()) throw InputError("{}: the file is empty; fetch it again", lines.path());
  lines.expect(1, 1, "the number of lines that follow, and nothing else, on the first line");
  return lines.integer(0, 1, INT32_MAX, "the number of lines that follow");
}

void check_count_line(const FieldLines& lines, std::int64_t claimed, std::size_t found) {
  if (std::cmp_equal(claimed, found)) return;
  throw InputError(
      "{}: the first line promises {} lines, but {} follow; check that the file is complete, or correct the "
      "count",
      lines.path(), claimed, found);
}

enum class Dictionary : std::uint8_t { id_first, openke };

/// Adds the names to an empty table in the order of their ids, and returns the ids, ascending.
std::vector<std::int64_t> read_dictionary(const std::string& path, Dictionary kind, IdTable& table) {
  FieldLines lines(path, ' ');
  const bool openke = kind == Dictionary::openke;
  const std::int64_t claimed = openke ? read_count_line(lines) : 0;
  std::vector<std::tuple<std::int64_t, std::int64_t, std::string_view>> entries;
  while (lines.next()) {
    lines.expect(2, SIZE_MAX, openke ? "a name, a tab and its id" : "an id, a tab and its name");
    // The name is the rest of the line, and may hold spaces.
    const std::vector<std::string_view>& words = lines.fields();
    const std::string_view name(words[openke ? 0 : 1].begin(), words[words.size() - (openke ? 2 : 1)].end());
    entries.emplace_back(lines.integer(openke ? words.size() - 1 : 0, 0, INT64_MAX,
                                       openke ? "an id, after the name" : "an id, before the name"),
                         lines.line(), name);
  }
  if (openke) check_count_line(lines, claimed, entries.size());
  std::ranges::sort(entries);
  std::vector<std::int64_t> ids;
  for (const auto& [id, line, name] : entries) {
    if (!ids.empty() && ids.back() == id)
      throw InputError("{}:{}: the id {} is given twice; give each name its own", path, line, id);
    if (table.add(name) < std::ssize(ids))
      throw InputError("{}:{}: {} is listed twice; give each id its own name", path, line, shown(name));
    ids.push_back(id);
  }
  return ids;
}

}  // namespace

TripleFiles find_triple_files(const std::string& folder) {
  const auto file = [&](Part part) { return find_part_file(folder, part, {".txt", ".tsv", ".csv"}); };
  return {.train = file(Part::train),
          .validation = file(Part::validation),
          .test = file(Part::test),
          .entities = find_in(folder, {"entities.dict"}),
          .relations = find_in(folder, {"relations.dict"})};
}

NamedFacts read_triples(const TripleFiles& files) {
  NamedFacts facts{.file = files.train};
  if (!files.entities.empty()) read_dictionary(files.entities, Dictionary::id_first, facts.entities);
  if (!files.relations.empty()) read_dictionary(files.relations, Dictionary::id_first, facts.relations);
  facts.listed_entities = facts.entities.size();
  facts.listed_relations = facts.relations.size();
  std::vector<TripleRows> read;
  for (const auto& [path, part] : {std::pair{files.train, Part::train},
                                   {files.validation, Part::validation},
                                   {files.test, Part::test}}) {
    if (!path.empty()) read.push_back(read_triple_file(path, facts, part));
  }
  check_orders_agree(read);
  if (files.entities.empty()) note_near_twins(facts.entities, files.train, "entities");
  if (files.relations.empty()) note_near_twins(facts.relations, files.train, "relations");
  return facts;
}

NamedFacts read_openke(const std::string& folder) {
  const auto required = [&](const char* name) { return require_in(folder, name, "an OpenKE folder"); };
  NamedFacts facts{.file = required("train2id.txt")};
  const std::vector<std::int64_t> entities =
      read_dictionary(required("entity2id.txt"), Dictionary::openke, facts.entities);
  const std::vector<std::int64_t> relations =
      read_dictionary(required("relation2id.txt"), Dictionary::openke, facts.relations);
  facts.listed_entities = facts.entities.size();
  facts.listed_relations = facts.relations.size();
  for (const auto& [path, part] : {std::pair{facts.file, &facts.train},
                                   {find_in(folder, {"valid2id.txt"}), &facts.validation},
                                   {find_in(folder, {"test2id.txt"}), &facts.test}}) {
    if (path.empty()) continue;
    FieldLines lines(path, ' ');
    const auto number = [&](std::size_t field, const std::vector<std::int64_t>& ids, std::string_view what) {
      const std::int64_t id = lines.integer(field, ids.front(), ids.back(), what);
      const auto found = std::ranges::lower_bound(ids, id);
      if (*found != id)
        throw InputError("{}: {} is not {}; add it to the dictionary", lines.place(), id, what);
      return static_cast<std::int32_t>(found - ids.begin());
    };
    const std::int64_t claimed = read_count_line(lines);
    while (lines.next()) {
      lines.expect(3, 3, "the ids of the head, the tail and the relation, in that order");
      part->push_back({number(0, entities, "an entity's id"),
                       number(2, relations, "a relation's id (the order is head, tail, relation)"),
                       number(1, entities, "an entity's id")});
    }
    check_count_line(lines, claimed, part->size());
  }
  return facts;
}

}  // namespace metafuse
