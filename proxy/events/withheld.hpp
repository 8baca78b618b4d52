#pragma once

#include <string_view>

#include "proxy/store/event.hpp"

namespace mcpgate::events {

// Leaves of a result's event only the size and the digest of the result.
void withhold_result(store::NewEvent& result);

// Whether a stored event lacks its content, because that was withheld or erased. It may err towards yes.
bool lacks_content(std::string_view event);

}  // namespace mcpgate::events
