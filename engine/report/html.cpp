#include "engine/report/html.h"

#include <fmt/core.h>

namespace metafuse::html {
namespace {

constexpr const char* kStyleSheet = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1d2430;background:#fff;max-width:64rem;margin:2rem auto;
padding:0 1rem;overflow-wrap:anywhere}
h1{font-size:1.6rem;margin-bottom:.4rem}
h2{font-size:1.15rem;margin:2rem 0 .6rem;padding-bottom:.2rem;border-bottom:1px solid #d5d9e0}
p{margin:.3rem 0}
.remark{color:#586174;font-size:.88rem}
.wide{overflow-x:auto;margin:.6rem 0}
table{border-collapse:collapse;font-variant-numeric:tabular-nums}
th,td{padding:.15rem .6rem;text-align:right;white-space:nowrap;overflow:hidden}
th{font-weight:600;color:#586174}
th:first-child,td:first-child{text-align:left;white-space:normal;min-width:9rem;max-width:24rem}
td{border-top:1px solid #eceef2}
.matrix td,.matrix th{padding:.15rem .35rem;min-width:1.5rem;font-size:.88rem}
.settings td{text-align:left;white-space:normal}
.bar{display:inline-block;width:7rem;height:.65rem;margin-right:.5rem;background:#eceef2}
.bar span{display:block;height:100%;background:#0072b2}
figure{display:inline-block;vertical-align:top;width:31rem;max-width:100%;margin:.5rem .5rem .5rem 0}
figcaption{font-size:.88rem;color:#586174}
svg{width:100%;overflow:visible;font-size:12px}
.key{display:inline-block;margin-right:.8rem}
.key i{display:inline-block;width:.7em;height:.7em;margin-right:.3em;border-radius:50%}
*{print-color-adjust:exact}
)";

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) >> 6U) == 2; }

std::string as_markup(std::string_view text) {
  std::string markup;
  for (const char c : text) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      markup += fmt::format("&#{};", static_cast<int>(c));
    } else {
      markup += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? ' ' : c;
    }
  }
  return markup;
}

std::string abridged(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return as_markup(text);
  std::size_t head = most_bytes / 2;
  std::size_t tail = text.size() - head;
  while (head > 0 && continues_character(text[head])) --head;
  while (tail < text.size() && continues_character(text[tail])) ++tail;
  return as_markup(text.substr(0, head)) + "…" + as_markup(text.substr(tail));
}

std::string table_row(const Row& cells, std::string_view tag) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) row += fmt::format("<{0}>{1}</{0}>", tag, cell);
  return row + "</tr>\n";
}

}  // namespace

// <bdi> keeps a name that is written from right to left from reordering what stands beside it.
std::string escaped(std::string_view text, std::size_t most_bytes) {
  return fmt::format("<bdi>{}</bdi>", abridged(text, most_bytes));
}

std::string table(const Row& heads, std::span<const Row> rows) {
  if (rows.empty()) return {};
  std::string markup = "<div class='wide'><table>\n";
  if (!heads.empty()) markup += table_row(heads, "th");
  for (const Row& row : rows) markup += table_row(row, "td");
  return markup + "</table></div>\n";
}

std::string bar(double share) {
  return fmt::format("<span class='bar'><span style='width:{:.1f}%'></span></span>{:.3f}", 100 * share,
                     share);
}

std::string remark(std::string_view content) { return fmt::format("<p class='remark'>{}</p>\n", content); }

std::string section(std::string_view heading, std::string_view content) {
  return content.empty() ? "" : fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", heading, content);
}

std::string document(std::string_view title_text, std::string_view body) {
  constexpr std::size_t kMostTitleBytes = 160;
  // The policy is a second guard: a browser runs and fetches nothing, whatever the page holds.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
<h1>{}</h1>
{}</body>
</html>
)",
                     abridged(title_text, kMostTitleBytes), kStyleSheet, escaped(title_text, kMostTitleBytes),
                     body);
}

}  // namespace metafuse::html
