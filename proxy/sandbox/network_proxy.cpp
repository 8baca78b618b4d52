#include "proxy/sandbox/network_proxy.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>

#include "mcp/json/writer.hpp"
#include "proxy/sandbox/proxy_request.hpp"
#include "transport/channel.hpp"
#include "transport/http_client.hpp"

namespace mcpgate::sandbox {
namespace {

using transport::LineMessage;
using transport::Task;
using transport::UniqueFd;

constexpr std::size_t most_tunnels = 512;
constexpr int messages_per_turn = 16;
// Reading from one side pauses while this much waits to be written to the other.
constexpr std::size_t most_unwritten = std::size_t{64} << 10U;

class Side final : public transport::Channel {
 public:
  explicit Side(transport::Wakeup& changed) : changed_(changed) {}

 private:
  void on_input() override { changed_.notify(); }
  void on_output(bool /*progressed*/) override { changed_.notify(); }

  transport::Wakeup& changed_;
};

bool is_http_proxy(const Destination& destination) {
  return destination.host == proxy_address && destination.port == proxy_port;
}

}  // namespace

// One connection of the program, and the one that the gateway opens for it.
class NetworkProxy::Tunnel {
 public:
  Tunnel(NetworkProxy& proxy, UniqueFd socket) : proxy_(proxy) {
    inside_->open(std::move(socket));
    proxy_.tunnels_.insert(this);
  }
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;
  ~Tunnel() {
    cut();
    proxy_.tunnels_.erase(this);
    proxy_.tunnel_ended_.notify();
  }

  void cut() {
    inside_->close();
    outside_->close();
    cancellation_.request();
    changed_.notify();
  }

  Task<> serve_names() {
    constexpr std::size_t length_size = 2;
    std::string arrived;
    while (co_await await_input()) {
      arrived += std::exchange(inside_->input(), {});
      while (arrived.size() >= length_size) {
        const std::size_t size = (256 * static_cast<std::uint8_t>(arrived[0])) + static_cast<std::uint8_t>(arrived[1]);
        if (arrived.size() < length_size + size) break;
        const std::string reply = proxy_.names_.answer(std::string_view(arrived).substr(length_size, size));
        if (reply.empty() || inside_->backlog() > most_unwritten) co_return;
        inside_->send(std::string{static_cast<char>(reply.size() / 256), static_cast<char>(reply.size())} + reply);
        arrived.erase(0, length_size + size);
      }
    }
  }

  Task<> serve_http_proxy() {
    using Result = transport::HttpParser::Result;
    const auto parser = transport::HttpParser::for_requests();
    transport::MessageHead head;
    Result result = Result::needs_more;
    while (result == Result::needs_more && co_await await_input(inside_->input().size()))
      result = parser->read_head(inside_->input(), head, false);
    const auto request = result == Result::complete ? read_proxy_request(head) : std::nullopt;
    if (!request) co_return co_await reply_and_end(400, "This proxy takes CONNECT, and requests for http:// URLs.");

    const Destination destination{proxy_.names_.host_at(request->destination.host), request->destination.port};
    const auto passage = proxy_.admit(destination);
    if (!passage)
      co_return co_await reply_and_end(403, "This server's sandbox does not allow " + destination.text() + ".");
    if (const std::string failure = co_await dial(*passage, request->head.empty()); !failure.empty())
      co_return co_await reply_and_end(502, fmt::format("Cannot connect to {}: {}.", destination.text(), failure));
    request->head.empty() ? inside_->send("HTTP/1.1 200 Connection established\r\n\r\n")
                          : outside_->send(request->head);
    co_await pass_bytes();
  }

  Task<> serve_direct(HostList::Passage passage) {
    constexpr std::uint16_t https_port = 443;
    if ((co_await dial(passage, passage.destination.port == https_port)).empty()) co_await pass_bytes();
  }

 private:
  // False if no more than `known` bytes will come.
  Task<bool> await_input(std::size_t known = 0) {
    while (inside_->is_open() && inside_->input().size() <= known && !inside_->input_ended() &&
           known <= transport::Channel::input_limit) {
      inside_->keep_reading();
      co_await changed_.wait();
    }
    co_return inside_->is_open() && inside_->input().size() > known;
  }

  Task<> reply_and_end(int status, std::string text) {
    inside_->send(
        fmt::format("HTTP/1.1 {} {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}\n",
                    status, transport::reason_phrase(status), text.size() + 1, text));
    while (inside_->backlog() > 0) co_await changed_.wait();
  }

  // Empty on success.
  Task<std::string> dial(HostList::Passage passage, bool may_use_proxy) {
    transport::AddressFilter filter;
    if (!passage.may_lead_here) {
      filter = [this, port = passage.destination.port](std::string_view address) {
        return !leads_here(address) || proxy_.admit({config::normal_host(address), port});
      };
    }
    auto socket =
        co_await transport::connect_tcp(passage.destination.text(), may_use_proxy, std::move(filter), cancellation_);
    if (!socket) co_return std::move(socket.error());
    if (!inside_->is_open()) co_return "cancelled";
    outside_->open(*std::move(socket));
    co_return "";
  }

  // Moves what it can. True once this direction is over.
  static bool pour(Side& from, Side& to, bool& ended) {
    if (!from.input().empty() && to.backlog() < most_unwritten) to.send(std::string(std::exchange(from.input(), {})));
    from.keep_reading();
    if (from.input_ended() && from.input().empty() && to.backlog() == 0 && !std::exchange(ended, true)) to.end_output();
    return ended || to.output_failed();
  }

  Task<> pass_bytes() {
    for (bool sent_all = false, received_all = false; inside_->is_open();) {
      const bool sending_over = pour(*inside_, *outside_, sent_all);
      if (pour(*outside_, *inside_, received_all) && (sending_over || inside_->output_failed())) break;
      co_await changed_.wait();
    }
  }

  NetworkProxy& proxy_;
  transport::Wakeup changed_;
  transport::Cancellation cancellation_;
  std::shared_ptr<Side> inside_ = std::make_shared<Side>(changed_);
  std::shared_ptr<Side> outside_ = std::make_shared<Side>(changed_);
};

void NetworkProxy::serve(UniqueFd line) {
  ::fcntl(line.get(), F_SETFL, O_NONBLOCK);
  line_.open(std::move(line));
  read_line();
}

void NetworkProxy::close() {
  line_.close();
  name_socket_.close();
  on_refusal_ = nullptr;
  for (Tunnel* const tunnel : tunnels_) tunnel->cut();
}

Task<> NetworkProxy::settle() {
  while (!tunnels_.empty()) co_await tunnel_ended_.wait();
}

void NetworkProxy::read_line() {
  for (int count = 0; count < messages_per_turn && line_.is_open(); ++count) {
    LineMessage message;
    UniqueFd attached;
    if (transport::receive_line_message(line_.fd(), message, attached)) {
      take(message, std::move(attached));
    } else if (errno == EAGAIN) {
      break;
    } else {
      close();
    }
  }
  if (line_.is_open()) line_.when_readable([self = shared_from_this()] { self->read_line(); });
}

void NetworkProxy::take(const LineMessage& message, UniqueFd attached) {
  using enum LineMessage::Kind;
  if (message.kind == question) {
    const Destination destination = destination_of(message.address);
    const bool allowed = is_http_proxy(destination) || is_name_service(destination) || admit(destination);
    transport::send_line_message(line_.fd(), {allowed && tunnels_.size() < most_tunnels ? yes : no});
  } else if (message.kind == connection && attached) {
    transport::spawn(run_tunnel(shared_from_this(), std::move(attached), destination_of(message.address)));
  } else if (message.kind == name_socket && attached) {
    name_socket_.open(std::move(attached));
    answer_names();
  }
}

void NetworkProxy::answer_names() {
  if (!name_socket_.is_open()) return;
  for (int count = 0; count < messages_per_turn; ++count) {
    std::array<char, 512> query{};
    transport::SocketAddress asker;
    const ssize_t size = ::recvfrom(name_socket_.fd(), query.data(), query.size(), 0, asker.get(), &asker.size);
    if (size < 0) break;
    const std::string reply = names_.answer({query.data(), static_cast<std::size_t>(size)});
    if (!reply.empty()) ::sendto(name_socket_.fd(), reply.data(), reply.size(), 0, asker.get(), asker.size);
  }
  name_socket_.when_readable([self = shared_from_this()] { self->answer_names(); });
}

Destination NetworkProxy::destination_of(const transport::SocketAddress& address) const {
  const std::string host = address.host();
  return {names_.host_at(config::normal_host(host.substr(0, host.find('%')))), address.port()};
}

// Whichever name server the machine's settings name.
bool NetworkProxy::is_name_service(const Destination& destination) const {
  return destination.port == transport::name_port && !hosts_.admit(destination);
}

std::optional<HostList::Passage> NetworkProxy::admit(const Destination& destination) {
  auto passage = hosts_.admit(destination);
  if (!passage && on_refusal_) {
    on_refusal_({Refusal::Kind::network, destination.text(),
                 fmt::format(R"("network": [{}])", json::quote(destination.text()))});
  }
  return passage;
}

Task<> NetworkProxy::run_tunnel(std::shared_ptr<NetworkProxy> self, UniqueFd socket, Destination destination) {
  Tunnel tunnel(*self, std::move(socket));
  if (is_http_proxy(destination)) {
    co_await tunnel.serve_http_proxy();
  } else if (self->is_name_service(destination)) {
    co_await tunnel.serve_names();
  } else if (const auto passage = self->admit(destination)) {
    co_await tunnel.serve_direct(*passage);
  }
}

}  // namespace mcpgate::sandbox
