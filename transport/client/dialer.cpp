#include "transport/client/dialer.hpp"

#include <poll.h>

#include <algorithm>
#include <thread>

#include "transport/linux/tcp.hpp"

namespace mcpgate::transport {
namespace {

using namespace std::chrono_literals;

constexpr Duration address_lifetime = 5s;
// While there are other addresses to try.
constexpr Duration time_per_address = 2s;

// Empty once the condition holds; otherwise why the wait ended.
Task<std::string> wait_while(const bool& pending, Wakeup& wakeup, Clock::time_point deadline,
                             Cancellation& cancellation) {
  while (pending && !cancellation.requested() && Clock::now() < deadline) {
    cancellation.set_handler([&wakeup] { wakeup.notify(); });
    co_await wakeup.wait_until(deadline);
    cancellation.clear_handler();
  }
  if (cancellation.requested()) co_return "cancelled";
  co_return pending ? "timed out" : "";
}

Task<std::expected<UniqueFd, std::string>> connect_to(SocketAddress address, Clock::time_point deadline,
                                                      Cancellation& cancellation) {
  UniqueFd fd = open_tcp_socket(address.family());
  if (!fd || (::connect(fd.get(), address.get(), address.size) != 0 && errno != EINPROGRESS)) {
    co_return std::unexpected(describe_errno(errno));
  }
  struct Attempt {
    bool pending = true;
    Wakeup ended;
  };
  const auto attempt = std::make_shared<Attempt>();
  Descriptor socket;
  socket.open(std::move(fd));
  for (pollfd connected{socket.fd(), POLLOUT}; ::poll(&connected, 1, 0) <= 0; attempt->pending = true) {
    socket.when_writable([attempt] {
      attempt->pending = false;
      attempt->ended.notify();
    });
    std::string interruption = co_await wait_while(attempt->pending, attempt->ended, deadline, cancellation);
    if (!interruption.empty()) co_return std::unexpected(std::move(interruption));
  }
  int error = 0;
  socklen_t size = sizeof(error);
  ::getsockopt(socket.fd(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) co_return std::unexpected(describe_errno(error));
  co_return socket.release();
}

}  // namespace

// Asio's resolver has one thread for all names, where a slow one would delay the rest.
void Dialer::start_lookup() {
  if (!parse_ip_address(host_).empty()) {
    addresses_ = look_up(host_, port_);
    addresses_expire_ = Clock::time_point::max();
    return;
  }
  std::thread([weak = weak_from_this(), loop = Loop::Handle(Loop::current()), host = host_, port = port_] {
    loop.post([weak, addresses = look_up(host, port)] {
      const auto self = weak.lock();
      if (!self) return;
      self->addresses_ = addresses;
      self->addresses_expire_ = Clock::now() + (addresses ? address_lifetime : 0s);
      self->looking_up_ = false;
      self->lookup_ended_.notify();
    });
  }).detach();
  looking_up_ = true;
}

Task<std::expected<UniqueFd, std::string>> Dialer::dial(Clock::time_point deadline, Cancellation& cancellation) {
  if (!looking_up_ && Clock::now() >= addresses_expire_) start_lookup();
  std::string failure = co_await wait_while(looking_up_, lookup_ended_, deadline, cancellation);
  if (failure.empty() && !addresses_) failure = addresses_.error();
  if (!failure.empty()) co_return std::unexpected("name lookup: " + failure);

  const std::vector<SocketAddress> addresses = *addresses_;
  if (filter_ && !std::ranges::all_of(addresses, filter_, &SocketAddress::host))
    co_return std::unexpected("the name leads to an address that is not allowed");
  for (const SocketAddress& address : addresses) {
    const bool last = &address == &addresses.back();
    auto socket = co_await connect_to(address, last ? deadline : std::min(deadline, Clock::now() + time_per_address),
                                      cancellation);
    if (socket) co_return socket;
    failure = std::move(socket.error());
    if (cancellation.requested() || Clock::now() >= deadline) break;
  }
  co_return std::unexpected(std::move(failure));
}

}  // namespace mcpgate::transport
