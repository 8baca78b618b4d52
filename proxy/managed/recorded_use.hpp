#pragma once

#include "proxy/managed/request.hpp"

// What the log says of a call that the host runs.
namespace mcpgate::managed {

struct RecordedUse {
  events::Use use;
  json::Document event;
};

// A 404 unless it is one of the session in the path.
Task<Checked<RecordedUse>> find_use(const Context& context, std::string id);
// The event that closed it or spent its approval. An empty document if there is none.
Task<Checked<json::Document>> end_of(const Context& context, const events::Use& use);

}  // namespace mcpgate::managed
