// What messages about a user's input have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace metafuse {

/// Tells the user, on standard error, of something that does not stop the program.
void note(std::string_view text);

/// A user's text, with spaces for its control characters.
std::string printable(std::string_view text);

/// A user's text in quotes, cut short and with no control characters.
std::string shown(std::string_view text);

/// "a, b, c"
std::string listed(const std::vector<std::string>& names);

/// The remedy for an unknown name: the nearest known one, if any is near, and all of them.
std::string suggestion(std::string_view unknown, const std::vector<std::string>& known);

std::string lower_case(std::string_view text);

}  // namespace metafuse
