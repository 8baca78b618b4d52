#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <string>

#include "transport/byte_budget.hpp"
#include "transport/descriptor.hpp"
#include "transport/http.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::transport {

struct ClientTls {
  std::string ca_file;  // trusted in place of the system's roots
  std::string certificate_file;
  std::string key_file;
  std::string shared_key;  // in place of all three, for a server that has it too. No proxy is used
  bool operator==(const ClientTls&) const = default;
};

// Says whether an IP address, in text, may be connected to. A proxy resolves names itself, out of its sight.
using AddressFilter = std::function<bool(std::string_view address)>;

struct HttpError {
  std::string message;  // never holds a URL's password or query
  // False only if it is certain that the server received no whole request.
  bool may_have_arrived = false;
};

struct ClientRequest {
  std::string_view method = "GET";
  std::string_view target;  // path and query; empty for those of the client's URL
  Headers headers;
  std::string body;
};

// Destroying it before the body's end closes the connection; otherwise that goes back to the pool.
class Response {
 public:
  virtual ~Response() = default;
  [[nodiscard]] virtual int status() const = 0;
  [[nodiscard]] virtual const ReceivedHeaders& headers() const = 0;
  // The next piece of the body, valid until the next read. Empty at the end.
  virtual Task<std::expected<std::string_view, HttpError>> read_some() = 0;
  virtual Task<std::expected<std::string, HttpError>> read_all(std::size_t limit) = 0;
  // Gives up the rest of a body that is about to end. If it does so within a moment, the connection is reused.
  virtual void release() = 0;
};

// Talks to one origin, from any loop, with a pool of connections for each. It verifies TLS, follows
// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, follows no redirect, and never sends a request twice.
class HttpClient {
 public:
  static std::expected<std::shared_ptr<HttpClient>, std::string> create(std::string_view url, const ClientTls& tls = {},
                                                                        ByteBudget* budget = nullptr,
                                                                        AddressFilter filter = {});
  virtual ~HttpClient() = default;

  // Returns with the response's head. Only connecting has a timeout of its own: `cancellation`, which must
  // outlive the response, ends this wait and any read.
  virtual Task<std::expected<std::unique_ptr<Response>, HttpError>> send(ClientRequest request,
                                                                         Cancellation& cancellation) = 0;
};

// A bare connection to HOST:PORT. With `may_use_proxy` it is a tunnel through HTTPS_PROXY, where that applies.
Task<std::expected<UniqueFd, std::string>> connect_tcp(std::string host_and_port, bool may_use_proxy,
                                                       AddressFilter filter, Cancellation& cancellation);

}  // namespace mcpgate::transport
