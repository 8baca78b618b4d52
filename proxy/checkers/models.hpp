#pragma once

#include "proxy/checkers/question.hpp"
#include "proxy/config/checkers.hpp"

// Asking a language model, through Anthropic's Messages API or OpenAI's Chat Completions.
namespace mcpgate::checkers {

inline constexpr std::string_view anthropic_version = "2023-06-01";

// `document` is from a Transcript.
std::string model_request(const config::Checker& checker, std::string_view document);
// Never a deny: what a model does not allow is left to a person.
Answer model_answer(const config::Checker& checker, json::Value reply);

}  // namespace mcpgate::checkers
