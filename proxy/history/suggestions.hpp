#pragma once

#include <functional>
#include <string>

#include "proxy/history/usage.hpp"
#include "proxy/store/store.hpp"

namespace mcpgate::history {

struct SuggestionQuery {
  store::Time since;
  std::int64_t fewest_asks = 3;
  // Asked now and then, on the caller's loop. True ends the work with an error.
  std::function<bool()> abandoned;
};

// What the log suggests about the config, as JSON. It reads every call since then, on the store's readers.
store::Read<std::string> suggest(store::Store& store, const config::Config& config, ToolsByServer tools,
                                 SuggestionQuery query);

}  // namespace mcpgate::history
