#include "engine/formats/triples.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/folder.h"
#include "engine/io/messages.h"
#include "engine/io/spelling.h"
#include "engine/io/text_table.h"

namespace metafuse {
namespace {

/// Where the head, the relation and the tail stand in a line.
using TripleColumns = std::array<std::size_t, 3>;

std::optional<TripleColumns> columns_named_by(const std::vector<std::string_view>& header) {
  const std::array<std::vector<std::string_view>, 3> roles{
      {{"head", "h", "subject", "s", "source", "src", "from", "head_entity", "entity1"},
       {"relation", "r", "rel", "predicate", "p", "property", "type", "edge_type", "relationship"},
       {"tail", "t", "object", "o", "target", "dst", "destination", "to", "tail_entity", "entity2"}}};
  TripleColumns columns{};
  for (std::size_t role = 0; role < roles.size(); ++role) {
    const auto found = std::ranges::find_if(
        header, [&](std::string_view name) { return std::ranges::count(roles[role], lower_case(name)) > 0; });
    if (found == header.end()) return std::nullopt;
    columns[role] = found - header.begin();
  }
  return columns;
}

/// Takes one file's lines, of which the first may be a header.
class TripleRows {
 public:
  TripleRows(NamedFacts& facts, std::vector<Fact>& part) : facts_(facts), part_(part) {}

  template <class Lines>
  void add(const std::vector<std::string_view>& cells, const Lines& lines) {
    if (!std::exchange(started_, true)) {
      if (const std::optional<TripleColumns> named = columns_named_by(cells)) {
        columns_ = *named;
        width_ = cells.size();
        header_ = true;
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
    const Fact fact = facts_.fact(cells[head], cells[relation], cells[tail]);
    if (&part_ == &facts_.train) {
      check_listed(fact.head, facts_.listed_entities, cells[head], lines);
      check_listed(fact.relation, facts_.listed_relations, cells[relation], lines);
      check_listed(fact.tail, facts_.listed_entities, cells[tail], lines);
    }
    part_.push_back(fact);
  }

  /// Some sets list head, tail and relation, which would make every entity a relation.
  void check_order(const std::string& path) const {
    if (header_ || facts_.listed_relations > 0) return;
    if (part_.size() > 10 && std::ranges::count(part_, 0, &Fact::relation) == 1) {
      note(
          fmt::format("{}: only the first line has the relation {}; if that is a header, name its columns "
                      "head, relation and tail",
                      path, shown(facts_.relations[0])));
    }
    std::vector<char> is_tail(facts_.entities.size());
    for (const Fact& fact : part_) is_tail[fact.tail] = 1;
    std::int32_t also_entities = 0;
    for (std::int32_t relation = 0; relation < facts_.relations.size(); ++relation)
      also_entities += facts_.entities.find(facts_.relations[relation]) ? 1 : 0;
    const auto tails = std::ranges::count(is_tail, 1);
    if (facts_.relations.size() > 2 * tails && 2 * also_entities > facts_.relations.size()) {
      throw InputError(
          "{}: the second column has {} names, most of them entities, and the third only {}, so the order "
          "may be "
          "head, tail, relation; start each file with a header that gives the order in those words",
          path, facts_.relations.size(), tails);
    }
  }

 private:
  template <class Lines>
  static void check_listed(std::int32_t number, std::int32_t listed, std::string_view name,
                           const Lines& lines) {
    if (listed == 0 || number < listed) return;
    throw InputError("{}: {} is not in the dictionary; add it there, or move the dictionary away",
                     lines.place(), shown(name));
  }

  NamedFacts& facts_;
  std::vector<Fact>& part_;
  TripleColumns columns_{0, 1, 2};
  std::size_t width_ = 3;
  bool started_ = false, header_ = false;
};

/// Whether the first line has every field in quotes, or commas or semicolons between them.
bool saved_by_spreadsheet(const FieldLines& first, bool tabs) {
  const std::vector<std::string_view>& fields = first.fields();
  if (std::ranges::all_of(
          fields, [](std::string_view field) { return field.starts_with('"') && field.ends_with('"'); }))
    return true;
  return !tabs && first.text().find_first_of(",;") != std::string_view::npos &&
         (fields.size() != 3 || plain_name(first.path()).ends_with(".csv") || fields[0].ends_with(','));
}

void read_triple_file(const std::string& path, NamedFacts& facts, std::vector<Fact>& part) {
  if (path.empty()) return;
  TripleRows rows(facts, part);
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
  if (part.empty())
    throw InputError("{}: there are no triples in this file; add some, or move it away", path);
  if (&part == &facts.train) rows.check_order(path);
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
  const auto part = [&](std::initializer_list<const char*> stems) {
    std::vector<std::string> names;
    for (const char* stem : stems) {
      for (const char* extension : {".txt", ".tsv", ".csv"}) names.push_back(std::string(stem) + extension);
    }
    return find_in(folder, names);
  };
  return {.train = part({"train", "training"}),
          .validation = part({"valid", "val", "validation", "dev"}),
          .test = part({"test", "testing"}),
          .entities = find_in(folder, {"entities.dict"}),
          .relations = find_in(folder, {"relations.dict"})};
}

NamedFacts read_triples(const TripleFiles& files) {
  NamedFacts facts{.file = files.train};
  if (!files.entities.empty()) read_dictionary(files.entities, Dictionary::id_first, facts.entities);
  if (!files.relations.empty()) read_dictionary(files.relations, Dictionary::id_first, facts.relations);
  facts.listed_entities = facts.entities.size();
  facts.listed_relations = facts.relations.size();
  read_triple_file(files.train, facts, facts.train);
  read_triple_file(files.validation, facts, facts.validation);
  read_triple_file(files.test, facts, facts.test);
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
