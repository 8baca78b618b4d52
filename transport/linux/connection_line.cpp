#include "transport/linux/connection_line.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace mcpgate::transport {
namespace {

struct LinePacket {
  explicit LinePacket(LineMessage& message) : bytes{&message, sizeof(message)} {}

  iovec bytes;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> attachment{};
  msghdr header{
      .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = attachment.data(), .msg_controllen = attachment.size()};
};

}  // namespace

std::pair<UniqueFd, UniqueFd> open_line_ends() {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

bool send_line_message(int line, const LineMessage& message, int attached) {
  LineMessage sent = message;
  LinePacket packet(sent);
  cmsghdr* const rights = CMSG_FIRSTHDR(&packet.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &attached, sizeof(int));
  if (attached < 0) packet.header.msg_controllen = 0;
  return ::sendmsg(line, &packet.header, MSG_NOSIGNAL) == sizeof(message);
}

bool receive_line_message(int line, LineMessage& message, UniqueFd& attached) {
  LinePacket packet(message);
  errno = 0;
  if (::recvmsg(line, &packet.header, MSG_CMSG_CLOEXEC) != sizeof(message)) return false;
  int fd = -1;
  if (const cmsghdr* const rights = CMSG_FIRSTHDR(&packet.header)) std::memcpy(&fd, CMSG_DATA(rights), sizeof(int));
  attached = UniqueFd(fd);
  return true;
}

}  // namespace mcpgate::transport
