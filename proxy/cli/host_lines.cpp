#include "proxy/cli/host_lines.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace mcpgate::cli {

HostInput::HostInput(transport::Loop& loop, std::function<void(Line)> on_line, std::function<void()> on_end)
    : on_line_(std::move(on_line)), on_end_(std::move(on_end)), thread_([this, &loop] { read(loop); }) {}

HostInput::~HostInput() {
  stop_.raise();
  thread_.join();
}

void HostInput::read(transport::Loop& loop) {
  constexpr std::size_t cost_of_a_line = 1024;
  constexpr int pause_ms = 10;
  const transport::ByteBudget alive(longest_host_line);
  transport::LineSplitter splitter(longest_host_line, {}, [&](transport::LineSplitter::Line split) {
    Line line{std::move(split), transport::ByteBudget::Lease(alive)};
    line.lease.force(line.text.size() + cost_of_a_line);
    loop.post([this, whole = std::move(line)]() mutable { on_line_(std::move(whole)); });
  });

  std::array<char, 65536> buffer{};
  while (true) {
    const bool paused = alive.used() > longest_host_line;
    std::array<pollfd, 2> watched{
        {{.fd = stop_.fd(), .events = POLLIN}, {.fd = paused ? -1 : STDIN_FILENO, .events = POLLIN}}};
    if (::poll(watched.data(), watched.size(), paused ? pause_ms : -1) <= 0) continue;
    if (watched[0].revents != 0) return;
    const ssize_t size = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size > 0) {
      splitter.feed({buffer.data(), static_cast<std::size_t>(size)});
    } else if (size == 0 || (errno != EINTR && errno != EAGAIN)) {
      break;
    }
  }
  splitter.end_line();
  loop.post([this] { on_end_(); });
}

bool write_host_line(std::string json) {
  transport::flatten_line_ends(json);
  json += '\n';
  for (std::string_view rest = json; !rest.empty();) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace mcpgate::cli
