#pragma once

#include <memory>

#include "mcp/json/document.hpp"
#include "proxy/config/receiver.hpp"
#include "proxy/export/destination.hpp"
#include "transport/cookie_jar.hpp"
#include "transport/http_client.hpp"

namespace mcpgate::exports {

struct Posted {
  int status = 0;       // 0: there was no answer
  json::Document body;  // if it is JSON
  Setback setback;      // describes it, should it count as one

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
};

// POSTs to one receiver, within a time limit.
class Poster {
 public:
  explicit Poster(config::Receiver receiver);
  transport::Task<Posted> post(transport::ClientRequest request, transport::Cancellation& cancellation);

 private:
  config::Receiver receiver_;
  // A balancer's cookie leads the question about an acknowledgement to the indexer that took the events.
  transport::CookieJar cookies_;
  std::expected<std::shared_ptr<transport::HttpClient>, std::string> client_;
};

}  // namespace mcpgate::exports
