#pragma once

#include "proxy/api/context.hpp"

// Signing a browser in without leaving it a key.
namespace mcpgate::api {

transport::Task<Answer> create_console_pass(Context& context);
// A link that can be exchanged for such a pass, once and soon.
transport::Task<Answer> create_console_link(Context& context);
// A 401 if the code is unknown, used or too old.
transport::Task<Answer> redeem_console_link(store::Store& store, std::string code);

}  // namespace mcpgate::api
