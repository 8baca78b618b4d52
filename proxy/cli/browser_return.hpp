#pragma once

#include <future>
#include <string>

#include "transport/http_server.hpp"

namespace mcpgate::cli {

// A loopback address to which an authorization server sends the browser back.
class BrowserReturn {
 public:
  // Port 0 is any free one.
  explicit BrowserReturn(std::uint16_t port, const std::string& host = "127.0.0.1");
  ~BrowserReturn() { loops_.stop(); }

  // Some providers take only the name "localhost" in a redirect URI.
  [[nodiscard]] std::string url(bool by_name = false) const;
  // The query of the visit with this `state`, or of an address pasted from a browser on another machine. It shows
  // `address`, for the person to open, only once it is ready for the visit. Throws after ten minutes.
  std::string wait(const std::string& state, std::string_view address);

 private:
  transport::Task<> receive(std::shared_ptr<transport::Exchange> exchange);

  std::string state_;  // belongs to the loop; empty while no visit is awaited
  std::promise<std::string> visit_;
  transport::ByteBudget budget_{std::size_t{1} << 20U};
  transport::Loops loops_{1};
  transport::HttpServer server_;
};

}  // namespace mcpgate::cli
