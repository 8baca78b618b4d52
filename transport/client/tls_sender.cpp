#include "transport/tls_sender.hpp"

#include "transport/channel.hpp"
#include "transport/client/dialer.hpp"
#include "transport/linux/tcp.hpp"

namespace mcpgate::transport {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_standstill = 30s;
// No event tells of an acknowledgement.
constexpr Duration acknowledgement_poll = 5ms;

class OneWayStream final : public Channel {
 public:
  OneWayStream(UniqueFd socket, std::unique_ptr<TlsSession> tls) : fd_(socket.get()) {
    open(std::move(socket), std::move(tls));
  }

  // Empty on success, as below.
  Task<std::string> deliver(std::string bytes, Cancellation& cancellation) {
    keep_reading();
    send(std::move(bytes));
    std::string failure = co_await settle(cancellation);
    if (!failure.empty()) co_return failure;
    ended_ = true;
    end_output();
    co_return co_await settle(cancellation);
  }

 private:
  void on_input() override { input() = {}; }

  [[nodiscard]] std::size_t unacknowledged() const { return backlog() + unacknowledged_bytes(fd_); }

  // Until all is acknowledged and, once we have closed, the peer has too.
  Task<std::string> settle(Cancellation& cancellation) {
    std::size_t left = unacknowledged();
    for (auto progressed = Clock::now(); Clock::now() < progressed + longest_standstill;) {
      co_await sleep_for(acknowledgement_poll);
      if (cancellation.requested()) co_return "cancelled";
      read_now();
      const PeerState peer = peer_state(fd_);
      if (!error().empty()) co_return error();
      if (peer.reset) co_return "the connection was reset";
      if (output_failed() || (!ended_ && (input_ended() || peer.closed))) co_return "the connection closed early";
      if (const std::size_t now_left = unacknowledged(); std::exchange(left, now_left) != now_left)
        progressed = Clock::now();
      if (left == 0 && (!ended_ || input_ended())) co_return "";
    }
    co_return "timed out";
  }

  int fd_;
  bool ended_ = false;
};

}  // namespace

Task<std::expected<Farewell, std::string>> send_over_tls(std::string host, std::uint16_t port, ClientTls tls,
                                                         std::string bytes, Cancellation& cancellation) {
  const auto context = client_context(tls);
  if (!context) co_return std::unexpected(context.error());
  const auto dialer = std::make_shared<Dialer>(host, port);
  auto socket = co_await dialer->dial(Clock::now() + longest_standstill, cancellation);
  if (!socket) co_return std::unexpected("cannot connect: " + socket.error());
  auto session = TlsSession::connect(*context, socket->get(), host);
  if (!session) co_return std::unexpected("the host's name cannot be verified");

  const TlsSession& secured = *session;
  const auto stream = std::make_shared<OneWayStream>(*std::move(socket), std::move(session));
  std::string failure = co_await stream->deliver(std::move(bytes), cancellation);
  const Farewell farewell = failure.empty() && secured.heard_goodbye() ? Farewell::close_notify : Farewell::none;
  stream->close();
  if (!failure.empty()) co_return std::unexpected(std::move(failure));
  co_return farewell;
}

}  // namespace mcpgate::transport
