#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

// Tells credentials from the harmless settings that stand beside them in headers, variables, arguments and URLs.
namespace mcpgate::config {

struct Span {
  std::size_t offset = 0;
  std::size_t size = 0;
};

// In order, without overlaps. `label` is the name of the header or variable, or the option before an argument.
std::vector<Span> find_credentials(std::string_view label, std::string_view text);

// `previous`, if it is an option and `argument` its value.
std::string_view label_of_argument(std::string_view previous, std::string_view argument);

// The length of a leading "Bearer " or the like, or 0.
std::size_t scheme_size(std::string_view text);

// False for a password such as "postgres", which cannot be masked without masking the word wherever it is used.
bool is_distinctive(std::string_view credential);

// Visible ASCII without spaces, and not empty, as a header needs it.
bool is_sendable_key(std::string_view key);

}  // namespace mcpgate::config
