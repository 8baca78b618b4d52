#pragma once

#include <string>
#include <string_view>

#include "policy/rules/checkers.hpp"

namespace mcpgate::checkers {

// The call that checkers are asked about.
struct Question {
  const policy::Actor* actor = nullptr;
  std::string_view server;
  std::string_view tool;  // or the method of a relayed request
  json::Value arguments;
  const policy::Referral* referral = nullptr;
  const policy::SecretScanner* secrets = nullptr;
};

// What a checker's reply says.
struct Answer {
  policy::Check::Verdict verdict = policy::Check::Verdict::failed;
  std::string message;
  std::string result;  // JSON to pass on in the result's place
  std::string model;

  static Answer failed(std::string cause) { return {.message = std::move(cause)}; }
};

}  // namespace mcpgate::checkers
