// The report's figures. Each returns markup, or nothing if the page lacks its data.
#pragma once

#include "engine/report/report_page.h"

namespace metafuse {

std::string loss_figures(const ReportPage& page);
std::string roc_figure(const ReportPage& page);
std::string hits_figure(const ReportPage& page);
std::string regression_figures(const ReportPage& page);
std::string embedding_figures(const ReportPage& page);

}  // namespace metafuse
