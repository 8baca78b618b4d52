#include "proxy/calls/call.hpp"

namespace mcpgate::calls {

mcp::Reply Call::denial(const policy::Decision& decision) const {
  return mcp::Reply::tool_error(decision.reason.code == server_unavailable
                                    ? "The call was not run: " + decision.reason.message
                                    : policy::denial_text(decision, target.name));
}

}  // namespace mcpgate::calls
