#include "transport/http_client.hpp"

#include <algorithm>
#include <mutex>

#include "transport/client/decompression.hpp"
#include "transport/client/dialer.hpp"
#include "transport/client/response.hpp"
#include "transport/client/route.hpp"

namespace mcpgate::transport {
namespace {

using namespace std::chrono_literals;
using Connected = std::expected<std::shared_ptr<ClientConnection>, std::string>;

constexpr Duration connect_timeout = 10s;
// Leaves room for a small body.
constexpr std::size_t usual_request = 768;

bool is_one_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7f; });
}

void append_proxy_authorization(std::string& head, const HttpUrl& proxy) {
  if (!proxy.basic_authorization.empty()) head += "Proxy-Authorization: " + proxy.basic_authorization + "\r\n";
}

std::expected<std::string, std::string> request_head(const Route& route, const ClientRequest& request) {
  const HttpUrl& server = route.server;
  const std::string_view target = request.target.empty() ? server.target : request.target;
  if (!is_one_word(request.method) || !is_one_word(target) || !target.starts_with('/')) {
    return std::unexpected("the request's method or path is not valid");
  }
  const bool forwarded = route.proxy && !server.secure;
  std::string head;
  head.reserve(usual_request);
  head.append(request.method).append(" ");
  if (forwarded) head.append("http://").append(server.host_header);
  head.append(target).append(" HTTP/1.1\r\n");
  const auto supply = [&](std::string_view name, std::string_view value) {
    const auto is_it = [&](const Header& header) { return equal_ignoring_case(header.name, name); };
    if (value.empty() || std::ranges::any_of(request.headers, is_it)) return;
    head.append(name).append(": ").append(value).append("\r\n");
  };
  supply("Host", server.host_header);
  supply("User-Agent", "mcpgate");
  supply("Authorization", server.basic_authorization);
  if (forwarded) append_proxy_authorization(head, *route.proxy);
  for (const Header& header : request.headers) {
    if (is_framing_header(header.name) || append_header(head, header.name, header.value)) continue;
    return std::unexpected("a header's name or value holds a character that HTTP forbids");
  }
  if (!request.body.empty() || request.method.starts_with('P')) {
    head.append("Content-Length: ").append(std::to_string(request.body.size())).append("\r\n");
  }
  head += "\r\n";
  return head;
}

Task<std::expected<UniqueFd, std::string>> open_tunnel(UniqueFd socket, const Route& route, Clock::time_point deadline,
                                                       Cancellation& cancellation) {
  const std::string& destination = route.server.host_and_port;
  std::string request = "CONNECT " + destination + " HTTP/1.1\r\nHost: " + destination + "\r\n";
  append_proxy_authorization(request, *route.proxy);
  const auto proxy = std::make_shared<ClientConnection>();
  proxy->open(std::move(socket));
  proxy->must_connect_by(deadline);
  proxy->send(request + "\r\n");
  MessageHead reply;
  std::string failure = co_await proxy->read_head(reply, true, cancellation);
  UniqueFd tunnel = proxy->release();
  proxy->discard();
  if (!failure.empty()) co_return std::unexpected(std::move(failure));
  if (reply.status >= 300) co_return std::unexpected("it answered with status " + std::to_string(reply.status));
  co_return tunnel;
}

class PooledHttpClient final : public HttpClient, public std::enable_shared_from_this<PooledHttpClient> {
 public:
  PooledHttpClient(Route route, ClientTls tls, const ByteBudget* budget, AddressFilter filter)
      : route_(std::move(route)), tls_options_(std::move(tls)), filter_(route_.proxy ? nullptr : std::move(filter)) {
    if (budget != nullptr) budget_ = *budget;
  }

  ~PooledHttpClient() override {
    for (const auto& lane : lanes_) lane->loop.post([pool = lane->pool] { pool->close(); });
  }

  Task<std::expected<std::unique_ptr<Response>, HttpError>> send(ClientRequest request,
                                                                 Cancellation& cancellation) override {
    const auto self = shared_from_this();
    auto head = request_head(route_, request);
    if (!head) co_return std::unexpected(HttpError{std::move(head.error())});
    if (cancellation.requested()) co_return std::unexpected(HttpError{"cancelled"});
    const bool bodiless = request.method == "HEAD";

    Lane& lane = current_lane();
    Connected connected = lane.pool->take();
    if (!*connected) connected = co_await connect(*lane.dialer, cancellation);
    if (!connected) co_return std::unexpected(HttpError{cannot_connect(connected.error())});
    const std::shared_ptr<ClientConnection>& connection = *connected;

    connection->send(*std::move(head));
    connection->send(std::move(request.body));
    auto response = std::make_unique<ClientResponse>(connection, lane.pool, cancellation,
                                                     ByteBudget::lease_from(budget_ ? &*budget_ : nullptr));
    std::string failure = co_await response->read_head(bodiless);
    if (!failure.empty()) co_return std::unexpected(HttpError{std::move(failure), connection->sent_everything()});
    response->accept_head();
    co_return decompressed(std::move(response));
  }

 private:
  // What the client keeps for one loop.
  struct Lane {
    Loop::Handle loop;
    std::shared_ptr<ConnectionPool> pool;
    std::shared_ptr<Dialer> dialer;
  };

  Lane& current_lane() {
    const std::scoped_lock lock(lanes_mutex_);
    for (const auto& lane : lanes_) {
      if (lane->loop.is_current()) return *lane;
    }
    const HttpUrl& first_hop = route_.proxy ? *route_.proxy : route_.server;
    return *lanes_.emplace_back(
        std::make_unique<Lane>(Loop::Handle(Loop::current()), std::make_shared<ConnectionPool>(),
                               std::make_shared<Dialer>(first_hop.host, first_hop.port, filter_)));
  }

  // Made on first use, since it may have to read the system's roots.
  std::expected<TlsContext, std::string> tls_context() {
    const std::scoped_lock lock(tls_mutex_);
    if (tls_) return tls_;
    auto context = client_context(tls_options_);
    if (context) tls_ = *context;
    return context;
  }

  Task<Connected> connect(Dialer& dialer, Cancellation& cancellation) {
    const Clock::time_point deadline = Clock::now() + connect_timeout;
    const bool secure = route_.server.secure;
    const auto context = secure ? tls_context() : TlsContext();
    if (!context) co_return std::unexpected(context.error());
    auto socket = co_await dialer.dial(deadline, cancellation);
    if (socket && secure && route_.proxy)
      socket = co_await open_tunnel(*std::move(socket), route_, deadline, cancellation);
    if (!socket) co_return std::unexpected(std::move(socket.error()));

    auto tls = secure ? TlsSession::connect(*context, socket->get(), route_.server.host) : nullptr;
    if (secure && !tls) co_return std::unexpected("the host's name cannot be verified");
    auto connection = std::make_shared<ClientConnection>();
    connection->open(*std::move(socket), std::move(tls));
    if (secure) connection->must_connect_by(deadline);
    co_return connection;
  }

  [[nodiscard]] std::string cannot_connect(const std::string& reason) const {
    const std::string through = route_.proxy ? " through the proxy " + route_.proxy->host_and_port : "";
    return "cannot connect to " + route_.server.host_and_port + through + ": " + reason;
  }

  const Route route_;
  const ClientTls tls_options_;
  const AddressFilter filter_;
  std::optional<ByteBudget> budget_;
  std::mutex tls_mutex_;
  TlsContext tls_;
  std::mutex lanes_mutex_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace

std::expected<std::shared_ptr<HttpClient>, std::string> HttpClient::create(std::string_view url, const ClientTls& tls,
                                                                           ByteBudget* budget, AddressFilter filter) {
  auto route = route_to(url, tls.shared_key.empty());
  if (!route) return std::unexpected(std::move(route.error()));
  return std::make_shared<PooledHttpClient>(*std::move(route), tls, budget, std::move(filter));
}

Task<std::expected<UniqueFd, std::string>> connect_tcp(std::string host_and_port, bool may_use_proxy,
                                                       AddressFilter filter, Cancellation& cancellation) {
  const auto route = route_to("https://" + host_and_port, may_use_proxy);
  if (!route) co_return std::unexpected(route.error());
  const HttpUrl& first_hop = route->proxy ? *route->proxy : route->server;
  const auto dialer =
      std::make_shared<Dialer>(first_hop.host, first_hop.port, route->proxy ? nullptr : std::move(filter));
  const Clock::time_point deadline = Clock::now() + connect_timeout;
  auto socket = co_await dialer->dial(deadline, cancellation);
  if (!socket || !route->proxy) co_return socket;
  co_return co_await open_tunnel(*std::move(socket), *route, deadline, cancellation);
}

}  // namespace mcpgate::transport
