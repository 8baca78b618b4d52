#pragma once

#include <string_view>

#include "proxy/store/store.hpp"

// A store that was restored from a copy, or lost, lacks the stops, revocations and spent approvals that came later. So
// everything is stopped until an admin has reviewed that. These throw if the store fails.
namespace mcpgate::controls {

// Records that the store was restored. `backed_up_at` may be empty.
transport::Task<> declare_restored(store::Store& store, std::string backed_up_at);

// Before anything else is written or read. `folder_was_used`: a gateway has run on the data folder before.
transport::Task<> notice_restored_or_lost(store::Store& store, bool folder_was_used);

}  // namespace mcpgate::controls
