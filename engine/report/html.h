// Pieces of an HTML page. A parameter called `text` is escaped; any other string is markup.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace metafuse::html {

/// `text` as it can stand in an element. Past `most_bytes` its middle is left out, since long names
/// such as IRIs tend to differ at the end.
std::string escaped(std::string_view text, std::size_t most_bytes = 80);

using Row = std::vector<std::string>;

/// The first column holds names and the others hold numbers. `heads` may be empty.
std::string table(const Row& heads, std::span<const Row> rows);

/// A bar that is `share` full, followed by that number.
std::string bar(double share);

/// A paragraph in small print.
std::string remark(std::string_view content);

/// Nothing, if there is no content.
std::string section(std::string_view heading, std::string_view content);

std::string document(std::string_view title_text, std::string_view body);

}  // namespace metafuse::html
