#pragma once

#include "proxy/api/context.hpp"
#include "proxy/asks/asks.hpp"
#include "proxy/sessions/session_registry.hpp"

namespace mcpgate::api {

Answer answer_for(const asks::AskError& error);
// `where` is put before the name of a faulty field.
std::expected<asks::Confirmation, Answer> read_confirmation(json::Value event, const std::string& where);

transport::Task<Answer> list_asks(Context& context, asks::Asks& asks);
transport::Task<Answer> get_ask(Context& context, asks::Asks& asks);
transport::Task<Answer> reveal_ask_input(Context& context, asks::Asks& asks);
transport::Task<Answer> list_standing_approvals(Context& context, asks::Asks& asks,
                                                sessions::SessionRegistry& sessions);
transport::Task<Answer> revoke_standing_approval(Context& context, asks::Asks& asks);

}  // namespace mcpgate::api
