#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "proxy/config/monitoring.hpp"

namespace mcpgate::config {

// How a checker is reached. Which calls it sees is part of the policy, under the same id.
struct Checker {
  enum class Protocol : std::uint8_t { http, opa, authzen, anthropic, openai };
  std::string id;
  Protocol protocol = Protocol::http;
  Receiver receiver;
  std::chrono::duration<double> timeout{2};
  std::string model;
  std::string instructions;  // the operator's own, for a model

  bool operator==(const Checker&) const = default;
};

}  // namespace mcpgate::config
