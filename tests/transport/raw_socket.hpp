#pragma once

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "transport/linux/tcp.hpp"
#include "transport/sockets.hpp"

namespace mcpgate::transport {

inline constexpr int patience_ms = 15'000;

inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = Clock::now() + std::chrono::milliseconds(patience_ms);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// A blocking loopback connection, for tests that choose every byte.
class RawSocket {
 public:
  explicit RawSocket(UniqueFd fd) : fd_(std::move(fd)) {}
  explicit RawSocket(std::uint16_t port) : fd_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const SocketAddress address = look_up("127.0.0.1", port)->front();
    if (::connect(fd_.get(), address.get(), address.size) != 0) fd_ = UniqueFd();
  }

  [[nodiscard]] int fd() const { return fd_.get(); }
  void close() { fd_ = UniqueFd(); }

  bool send(std::string_view bytes) {
    return ::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  // Up to and including `end`, or all that came before the peer closed.
  std::string read_until(std::string_view end) {
    std::size_t at = received_.find(end);
    for (std::size_t seen = received_.size(); at == std::string::npos && receive(); seen = received_.size()) {
      at = received_.find(end, seen - std::min(seen, end.size()));
    }
    const std::string text = received_.substr(0, at == std::string::npos ? at : at + end.size());
    received_.erase(0, text.size());
    return text;
  }

  std::string read_head() { return read_until("\r\n\r\n"); }
  std::string read_to_end() { return read_until("\x01never sent"); }

  // False at the end.
  bool receive() {
    pollfd readable{fd(), POLLIN};
    if (::poll(&readable, 1, patience_ms) != 1) {
      ADD_FAILURE() << "the peer neither sent nor closed";
      return false;
    }
    std::array<char, 65536> buffer;
    const ssize_t size = ::read(fd(), buffer.data(), buffer.size());
    if (size > 0) received_.append(buffer.data(), size);
    return size > 0;
  }

  std::string take_received() { return std::exchange(received_, {}); }

 private:
  UniqueFd fd_;
  std::string received_;
};

// Runs the script on a thread of its own, where it accepts as many connections as it expects.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::function<void(ScriptedServer&)> script) : listener_(open_tcp_socket(AF_INET)) {
    SocketAddress address = look_up("127.0.0.1", 0)->front();
    EXPECT_EQ(::bind(listener_.get(), address.get(), address.size), 0);
    ::listen(listener_.get(), 16);
    ::getsockname(listener_.get(), address.get(), &address.size);
    port_ = address.port();
    thread_ = std::jthread(std::move(script), std::ref(*this));
  }

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  [[nodiscard]] std::string url() const { return "http://" + address() + "/mcp"; }

  bool has_caller(int wait_ms = 0) {
    pollfd waiting{listener_.get(), POLLIN};
    return ::poll(&waiting, 1, wait_ms) == 1;
  }

  RawSocket accept() {
    EXPECT_TRUE(has_caller(patience_ms));
    return RawSocket(UniqueFd(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
  }

 private:
  UniqueFd listener_;
  std::uint16_t port_ = 0;
  std::jthread thread_;
};

}  // namespace mcpgate::transport
