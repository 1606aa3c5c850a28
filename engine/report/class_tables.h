// The report's tables of classes and labels. Each returns markup, or nothing if the page lacks its data.
#pragma once

#include "engine/report/report_page.h"

namespace metafuse {

/// The indices of at most `most` of the largest counts that are not zero, ascending. Ties go to the first.
std::vector<std::int32_t> commonest(std::span<const std::int64_t> counts, std::size_t most);

std::string confusion_table(const ReportPage& page);
std::string precision_table(const ReportPage& page);

}  // namespace metafuse
