#pragma once

#include <functional>

#include "proxy/store/store.hpp"
#include "transport/http_server.hpp"

// Replies that carry many events. Each holds one page in memory at most, however slow its reader is.
namespace mcpgate::api {

using EventFilter = std::function<bool(const store::Event&)>;

struct StreamOptions {
  // Asked a few times a second. True ends the stream, as when the gateway drains.
  std::function<bool()> must_end;
  // An event of this type is the stream's last.
  std::string last_type;
  transport::Duration heartbeat = std::chrono::seconds(15);
  // For a request that names none.
  std::vector<std::string> default_types;
  // For an export in CSV, and what gives its lines if they are not the log's events.
  std::string_view csv_header;
  std::function<store::Read<store::Page>(const store::Query&)> read;
  // For a reader who may see only some of the events. Exports do not take one.
  EventFilter shows;
};

// The seq after which a stream starts: that of the request's Last-Event-ID, or else the head. Nothing if the header
// names no event of this log.
store::Read<std::optional<store::Seq>> stream_start(store::Store& store, const transport::RequestHead& request);

// Sends the events past `query.after`, then new ones, as server-sent events. Returns when the reply is over.
transport::Task<> stream_events(store::Store& store, transport::Exchange& exchange, store::Query query,
                                StreamOptions options);

// Sends the events up to the present head, a line each or, if the request asks for them, as server-sent events.
// Unless all were sent, the connection is broken, so that a part cannot pass for the whole.
transport::Task<> export_events(store::Store& store, transport::Exchange& exchange, store::Query query,
                                StreamOptions options);

}  // namespace mcpgate::api
