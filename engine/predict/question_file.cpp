#include "engine/predict/question_file.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/io/cell_values.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/text_table.h"

namespace metafuse {
namespace {

class QuestionReader {
 public:
  using Take = std::function<void(std::span<const std::string_view>)>;

  QuestionReader(const QuestionFile& file, const Take& take)
      : file_(file), take_(take), width_(file.headers[0].size()) {}

  void read() {
    if (!file_.chosen.empty()) {
      read_chosen_columns();
    } else if (std::ranges::none_of(file_.headers, [&](const auto& header) { return try_header(header); })) {
      has_header_ = false;
      if (width_ == 1) {
        read_lines();
      } else {
        read_first_columns();
      }
    }
    if (rows_ == 0) throw InputError("{}: there are no rows; list what to predict", file_.path);
  }

 private:
  static std::vector<std::string> names_in(const QuestionHeader& header) {
    std::vector<std::string> names;
    for (const IdColumns& field : header) names.insert(names.end(), field.begin(), field.end());
    return names;
  }

  void hand_over(std::span<const std::string_view> fields, std::int64_t line,
                 std::string_view relation = {}) {
    if (std::ranges::any_of(fields, &std::string_view::empty))
      throw InputError("{}:{}: a cell is empty; fill it in, or delete the row", file_.path, line);
    try {
      if (!relation.empty()) file_.check_relation(relation);
      take_(fields);
    } catch (const InputError& error) {
      throw InputError(
          "{}:{}: {}{}", file_.path, line, error.what(),
          has_header_ || rows_ > 0
              ? ""
              : fmt::format(
                    " (if this is a header or a title, name the columns with --columns, or call them {})",
                    listed(names_in(file_.headers[0]))));
    }
    ++rows_;
  }

  void read_chosen_columns() {
    if (file_.chosen.size() != width_)
      throw InputError("--columns: name {} column(s), for {}", width_, listed(names_in(file_.headers[0])));
    QuestionHeader header;
    for (const std::string& name : file_.chosen) header.push_back({name});
    CsvTable table(file_.path, file_.chosen);
    read_table(table, header);
  }

  bool try_header(const QuestionHeader& header) {
    const std::vector<std::string> names = names_in(header);
    std::optional<CsvTable> table;
    try {
      table.emplace(file_.path, names);
    } catch (const InputError&) {
      return false;  // If the file cannot be read at all, the last attempt says so.
    }
    if (std::ranges::all_of(names, [&](const std::string& name) {
          return file_.is_id(table->header()[table->column(name)]);
        }))
      return false;
    read_table(*table, header);
    return true;
  }

  void read_table(CsvTable& table, const QuestionHeader& header) {
    std::vector<std::vector<std::size_t>> columns(width_);
    for (std::size_t field = 0; field < width_; ++field) {
      for (const std::string& name : header[field]) columns[field].push_back(table.column(name));
    }
    std::optional<std::size_t> relation;
    for (const char* name : {"relation", "predicate"}) {
      if (!relation && file_.check_relation && file_.chosen.empty()) relation = table.find_column(name);
    }
    std::vector<std::string> buffers(width_);
    std::vector<std::string_view> fields(width_);
    while (table.next_row()) {
      for (std::size_t field = 0; field < width_; ++field)
        fields[field] = id_in_row(table, columns[field], buffers[field]);
      hand_over(fields, table.line(), relation ? table[*relation] : "");
    }
  }

  /// A lone id may hold any separator.
  void read_lines() {
    const std::string text = read_text(file_.path);
    CellSplitter splitter;
    std::int64_t line = 0;
    for (std::size_t position = 0; position < text.size();) {
      std::string_view id = trimmed(take_line(text, position));
      ++line;
      if (id.empty()) continue;
      if (!file_.is_id(id) && splitter.split(id, '\n') == CellSplitter::Outcome::complete &&
          !splitter.cells().empty())
        id = splitter.cells()[0];
      hand_over(std::span(&id, 1), line);
    }
  }

  void read_first_columns() {
    TextTable table(file_.path);
    table.part_words_at_spaces();
    while (table.next_row()) {
      if (table.cells().size() < width_) {
        throw InputError(
            "{}: this row has {} cell(s); give {}, parted by commas or tabs, under a header if there is a "
            "title",
            table.place(), table.cells().size(), listed(names_in(file_.headers[0])));
      }
      hand_over(std::span(table.cells()).first(width_), table.line());
    }
    if (const std::int64_t line = table.first_doubtful_comment(); line > 0) {
      throw InputError(
          "{}:{}: # may start a comment or be part of an id; delete the comment, or add the header {}",
          file_.path, line, listed(names_in(file_.headers[0])));
    }
  }

  const QuestionFile& file_;
  const Take& take_;
  std::size_t width_;
  bool has_header_ = true;
  std::int64_t rows_ = 0;
};

}  // namespace

void read_questions(const QuestionFile& file,
                    const std::function<void(std::span<const std::string_view>)>& take) {
  QuestionReader(file, take).read();
}

}  // namespace metafuse
