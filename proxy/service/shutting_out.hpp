#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/auth/identity.hpp"
#include "transport/task.hpp"

// What a stopped principal may still do, and the ways back in.
namespace mcpgate::service {

struct Runtime;

// Why a stop keeps this credential from a route, if one does. The pattern is empty for an MCP endpoint.
std::optional<std::string> shut_out(Runtime& runtime, const auth::Identity& identity, std::string_view method,
                                    std::string_view pattern);

// Whoever can write to the data folder needs no key to lift a stop: `mcpgate resume --data` leaves the request's body
// in this file, and the gateway puts its answer in the file's place.
inline constexpr std::string_view resume_request_name = "resume.request";
inline constexpr std::string_view resume_answer_name = "resume.answer";
// On the home loop.
transport::Task<> resume_for_owner(Runtime& runtime);

}  // namespace mcpgate::service
