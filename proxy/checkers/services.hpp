#pragma once

#include "proxy/checkers/question.hpp"
#include "proxy/config/checkers.hpp"

// The wire formats of the checkers that only tighten: the gateway's own, OPA's and AuthZEN's.
namespace mcpgate::checkers {

// `result` is JSON, or empty before the call has run.
std::string service_request(config::Checker::Protocol protocol, const Question& question, std::string_view result);
Answer service_answer(config::Checker::Protocol protocol, json::Value reply);

}  // namespace mcpgate::checkers
