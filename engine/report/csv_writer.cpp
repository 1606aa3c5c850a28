#include "engine/report/csv_writer.h"

#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>

#include "engine/io/numbers.h"

namespace metafuse {

void write_csv_row(std::ostream& out, std::initializer_list<std::string_view> cells) {
  const char* separator = "";
  for (const std::string_view cell : cells) {
    const bool formula =
        cell.find_first_of("=+-@\t\r") == 0 && !std::isfinite(parse_number(cell).value_or(NAN));
    const std::string text = std::string(formula ? "'" : "").append(cell);
    out << separator;
    // Spreadsheets in some locales also split at semicolons and tabs.
    if (text.find_first_of(",;\t\"\r\n") == std::string::npos) {
      out << text;
    } else {
      out << std::quoted(text, '"', '"');
    }
    separator = ",";
  }
  out << '\n';
}

}  // namespace metafuse
