#pragma once

#include <cstdint>
#include <vector>

#include "proxy/store/store.hpp"

namespace mcpgate::history {

// The calls of a span of time. One that a standing approval answered counts as allowed, since nobody was asked.
struct Figures {
  store::Activity activity;
  std::vector<std::int64_t> standing;             // for each period: how many of the allowed calls were such
  std::vector<std::int64_t> answer_milliseconds;  // of people's latest answers, ascending
};

store::Read<Figures> count_calls(store::Store& store, store::Periods periods);

}  // namespace mcpgate::history
