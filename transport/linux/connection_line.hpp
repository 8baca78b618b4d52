#pragma once

#include <cstdint>
#include <utility>

#include "transport/sockets.hpp"

// The line between a confined child's keeper and the gateway. The keeper stops each TCP connect() of the child, and
// asks. If the answer is yes, it joins the child's socket to another on loopback, and sends that one over the line.
// So the child never holds a socket that leads anywhere but to the gateway.
namespace mcpgate::transport {

inline constexpr std::uint16_t name_port = 53;

struct LineMessage {
  enum class Kind : std::uint8_t {
    question,  // may it connect to `address`? The answer is one of the next two
    yes,
    no,
    connection,   // with the far end of its connection to `address`
    name_socket,  // with the UDP socket that its DNS queries reach
  };
  Kind kind = Kind::question;
  SocketAddress address;
};

// They block, and hold no descriptor if that failed.
std::pair<UniqueFd, UniqueFd> open_line_ends();
bool send_line_message(int line, const LineMessage& message, int attached = -1);
// False at the line's end, and with errno at EAGAIN if one that does not block has nothing yet.
bool receive_line_message(int line, LineMessage& message, UniqueFd& attached);

}  // namespace mcpgate::transport
