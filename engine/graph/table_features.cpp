// An encoding is a JSON list with an entry for each column, in the order of the features:
//   {"column": "year", "kind": "numeric", "means": [2001.5], "scales": [12.3], "marks_missing": true}
//   {"column": "title", "kind": "text", "values": ["a", "the"]}, and likewise for "categorical".
#include "engine/graph/table_features.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/error.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/io/spelling.h"

namespace metafuse {
namespace {

void add_feature(SparseMatrix& block, std::int32_t column, float value) {
  if (value == 0) return;
  block.indices.push_back(column);
  block.values.push_back(value);
}

void end_feature_row(SparseMatrix& block) {
  block.offsets.push_back(std::ssize(block.indices));
  ++block.rows;
}

/// Training refuses such a column, so the model has learnt to lean on it.
void note_blank_column(const Column& column, std::string_view fault) {
  note(
      fmt::format("{}: the column {} {}, so the model predicts without it and may do worse; check the column",
                  column.path, shown(column.name), fault));
}

/// The numbers that each cell lists: as many in all, or none.
struct CellNumbers {
  std::vector<double> values;
  std::vector<bool> missing;
  std::size_t width = 0;
};

CellNumbers read_cell_numbers(const Column& column) {
  CellNumbers numbers;
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    std::vector<std::string_view> items = list_items(column.values[row], column.list_separator.value_or(""));
    if (is_missing_number(column.values[row])) items.clear();
    numbers.missing.push_back(items.empty());
    if (numbers.width == 0) numbers.width = items.size();
    if (!items.empty() && items.size() != numbers.width) {
      throw InputError("{}: {} lists {} numbers here and {} elsewhere; give every node as many",
                       column.place(row), column.name, items.size(), numbers.width);
    }
    for (const std::string_view item : items) {
      numbers.values.push_back(parse_written_number(item, column.decimal_mark).value_or(NAN));
      if (fits_float(numbers.values.back())) continue;
      throw InputError(
          "{}: {} holds {}, which is not a finite 32-bit number; write a bare number, leave the cell "
          "empty, or list the column under `categorical`",
          column.place(row), column.name, shown(item));
    }
  }
  return numbers;
}

void fit_scaling(const CellNumbers& numbers, const Column& column, nlohmann::json& encoding) {
  if (numbers.width == 0)
    throw InputError("{}: the column {} has no numbers; take it out of `numeric`", column.path,
                     shown(column.name));
  std::vector<double> means(numbers.width);
  std::vector<double> scales(numbers.width);
  for (std::size_t part = 0; part < numbers.width; ++part) {
    // Welford's sums, in which a constant column's spread is exactly zero.
    double count = 0;
    double squares = 0;
    for (std::size_t at = part; at < numbers.values.size(); at += numbers.width) {
      const double step = numbers.values[at] - means[part];
      means[part] += step / ++count;
      squares += step * (numbers.values[at] - means[part]);
    }
    scales[part] = squares / count > 0 ? std::sqrt(squares / count) : 1;
  }
  encoding["means"] = means;
  encoding["scales"] = scales;
  encoding["marks_missing"] = std::count(numbers.missing.begin(), numbers.missing.end(), true) > 0;
}

/// A missing number becomes the mean, and sets a feature of its own if any was missing in training.
SparseMatrix numeric_block(const Column& column, bool fit, nlohmann::json& encoding) {
  const CellNumbers numbers = read_cell_numbers(column);
  if (fit) fit_scaling(numbers, column, encoding);
  if (numbers.width == 0) note_blank_column(column, "is empty");
  const auto means = encoding.at("means").get<std::vector<double>>();
  const auto scales = encoding.at("scales").get<std::vector<double>>();
  const bool marks_missing = encoding.at("marks_missing").get<bool>();
  if (scales.size() != means.size() || (numbers.width != 0 && numbers.width != means.size())) {
    throw InputError("{}: {} has {} number(s) in a cell, but the model was trained on {}; give as many",
                     column.path, column.name, numbers.width, means.size());
  }
  const auto width = static_cast<std::int32_t>(means.size());
  SparseMatrix block{.columns = width + (marks_missing ? 1 : 0)};
  auto value = numbers.values.begin();
  for (const bool missing : numbers.missing) {
    for (std::int32_t part = 0; part < width && !missing; ++part) {
      const double standard = (*value++ - means[part]) / scales[part];
      if (!fits_float(standard)) {
        throw InputError("{}: {} is too far from what the model was trained on; check the cell",
                         column.place(block.rows), column.name);
      }
      add_feature(block, part, static_cast<float>(standard));
    }
    if (missing && marks_missing) add_feature(block, width, 1);
    end_feature_row(block);
  }
  return block;
}

/// The `most` values that most nodes have, in natural order, which also breaks ties.
std::vector<std::string> commonest_values(const SparseMatrix& pattern, const IdTable& values,
                                          std::int32_t most) {
  std::vector<std::int32_t> nodes(values.size());
  for (const std::int32_t value : pattern.indices) ++nodes[value];
  std::vector<std::int32_t> order(values.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::int32_t value) { return std::pair(-nodes[value], value); });
  order.resize(std::min(values.size(), most));
  std::ranges::sort(order);
  std::vector<std::string> kept;
  kept.reserve(order.size());
  for (const std::int32_t value : order) kept.emplace_back(values[value]);
  return kept;
}

/// A 1 for each category or word that a node has.
SparseMatrix vocabulary_block(Column column, bool text, std::int32_t max_words, bool fit,
                              nlohmann::json& encoding) {
  if (text) std::ranges::transform(column.values, column.values.begin(), plain_words);
  IdTable values;
  const SparseMatrix pattern =
      listed_values(column, text ? " " : column.list_separator.value_or("|"), values);
  if (fit && values.size() == 0) {
    throw InputError("{}: the column {} is empty; take it out of `{}`", column.path, shown(column.name),
                     text ? "text" : "categorical");
  }
  if (!text) note_near_twins(values, column.path, "values of " + column.name);
  if (fit) encoding["values"] = commonest_values(pattern, values, text ? max_words : INT32_MAX);
  const IdTable vocabulary(encoding.at("values").get<std::vector<std::string>>());

  std::vector<std::int32_t> feature_of(values.size());
  for (std::int32_t value = 0; value < values.size(); ++value)
    feature_of[value] = vocabulary.find(values[value]).value_or(-1);
  if (const auto unknown = std::ranges::count(feature_of, -1); unknown > 0 && fit) {
    note(fmt::format("{}: the commonest {} of the {} words in {} are used; `max_words` sets how many",
                     column.path, vocabulary.size(), values.size(), column.name));
  } else if (unknown > 0 && !text) {
    note(fmt::format("{}: {} value(s) of {}, such as {}, are new to the model and count as empty",
                     column.path, unknown, column.name,
                     shown(values[std::ranges::find(feature_of, -1) - feature_of.begin()])));
  }
  SparseMatrix block{.columns = vocabulary.size()};
  for (std::int32_t row = 0; row < pattern.rows; ++row) {
    for (std::int64_t entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
      if (const std::int32_t feature = feature_of[pattern.indices[entry]]; feature >= 0)
        add_feature(block, feature, 1);
    }
    std::sort(block.indices.begin() + block.offsets.back(), block.indices.end());
    end_feature_row(block);
  }
  if (!fit && block.indices.empty())
    note_blank_column(column, values.size() == 0 ? "is empty" : "holds nothing that the model knows");
  return block;
}

void append_feature_row(const SparseMatrix& block, std::int64_t row, std::int32_t first_column,
                        SparseMatrix& to) {
  for (std::int64_t entry = block.offsets[row]; entry < block.offsets[row + 1]; ++entry)
    add_feature(to, first_column + block.indices[entry], block.values[entry]);
}

SparseMatrix side_by_side(const std::vector<SparseMatrix>& blocks, const std::string& path) {
  std::int64_t columns = 0;
  for (const SparseMatrix& block : blocks) columns += block.columns;
  if (columns > INT32_MAX)
    throw InputError("{}: there are more than 2^31 - 1 features; use fewer columns", path);
  SparseMatrix joined{.columns = static_cast<std::int32_t>(columns)};
  for (std::int32_t row = 0; row < blocks[0].rows; ++row) {
    std::int32_t first_column = 0;
    for (const SparseMatrix& block : blocks) {
      append_feature_row(block, row, first_column, joined);
      first_column += block.columns;
    }
    end_feature_row(joined);
  }
  return joined;
}

/// Such as "year (numeric)", sorted: the order of the manifest's columns need not be the model's.
std::vector<std::string> described_columns(const nlohmann::json& encodings) {
  std::vector<std::string> names;
  for (const nlohmann::json& encoding : encodings)
    names.push_back(fmt::format("{} ({})", encoding.at("column").get<std::string>(),
                                encoding.at("kind").get<std::string>()));
  std::ranges::sort(names);
  return names;
}

}  // namespace

void encode_features(const NodeTable& table, const NodeColumns& wanted, const std::string& saved_encoding,
                     NodeType& type) try {
  nlohmann::json encodings = nlohmann::json::array();
  for (const FeatureColumn& feature : wanted.features)
    encodings.push_back(
        {{"column", feature.name}, {"kind", kFeatureKindNames[static_cast<int>(feature.kind)]}});
  const bool fit = saved_encoding.empty();
  if (!fit) {
    const std::vector<std::string> given = described_columns(encodings);
    encodings = nlohmann::json::parse(saved_encoding);
    if (const std::vector<std::string> trained = described_columns(encodings); trained != given) {
      throw InputError(
          "{}: the model makes the features of {} from {}, but the manifest gives {}; list the same columns",
          wanted.file, type.name, listed(trained), given.empty() ? "none" : listed(given));
    }
  }
  std::vector<SparseMatrix> blocks;
  for (nlohmann::json& encoding : encodings) {
    Column column = table.column(encoding["column"].get<std::string>());
    // A few new rows may not show what the training table did.
    if (fit && column.decimal_mark == ',') encoding["decimal"] = ",";
    if (!table.knows_decimal_mark() && encoding.contains("decimal")) column.decimal_mark = ',';
    blocks.push_back(encoding["kind"] == "numeric"
                         ? numeric_block(column, fit, encoding)
                         : vocabulary_block(std::move(column), encoding["kind"] == "text", wanted.max_words,
                                            fit, encoding));
  }
  if (blocks.empty()) return;
  type.features = compact(side_by_side(blocks, wanted.file));
  type.feature_encoding = fit ? encodings.dump() : saved_encoding;
} catch (const nlohmann::json::exception& error) {
  throw InputError("the model's record of the features of {} is damaged ({}); train it again", type.name,
                   error.what());
}

Features in_node_order(const Features& features, const NodeTable& table, const std::string& path) {
  const auto* dense = std::get_if<DenseMatrix>(&features);
  const std::int32_t rows = dense != nullptr ? dense->rows : std::get<SparseMatrix>(features).rows;
  if (rows != table.row_count()) {
    throw InputError(
        "{}: there are {} rows, but the type's table has {}; give one for each, in the same order", path,
        rows, table.row_count());
  }
  if (dense != nullptr) {
    DenseMatrix ordered{.columns = dense->columns};
    for (const std::int64_t row : table.rows()) {
      ordered.values.resize(static_cast<std::size_t>(++ordered.rows) * ordered.columns);
      if (row >= 0)
        std::copy_n(&dense->values[row * dense->columns], dense->columns,
                    ordered.values.end() - dense->columns);
    }
    return ordered;
  }
  const auto& sparse = std::get<SparseMatrix>(features);
  SparseMatrix ordered{.columns = sparse.columns};
  for (const std::int64_t row : table.rows()) {
    if (row >= 0) append_feature_row(sparse, row, 0, ordered);
    end_feature_row(ordered);
  }
  return ordered;
}

}  // namespace metafuse
