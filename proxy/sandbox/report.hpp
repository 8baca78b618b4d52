#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proxy/config/sandbox.hpp"
#include "transport/linux/confinement.hpp"

namespace mcpgate::sandbox {

// Something that a server tried, and its sandbox did not allow.
struct Refusal {
  enum class Kind : std::uint8_t { network, file };
  Kind kind = Kind::network;
  std::string target;  // HOST:PORT, or a path
  std::string allow;   // what would allow it in the server's `sandbox`; empty if nothing would

  // To follow the server's name.
  [[nodiscard]] std::string sentence() const;
  // The members under `gateway` of the event gateway.sandbox_denied.
  [[nodiscard]] std::string event_details(std::string_view server) const;
  bool operator==(const Refusal&) const = default;
};

// What a server's sandbox amounts to on this machine, for people.
struct Report {
  config::Sandbox::Mode mode = config::Sandbox::Mode::usual;
  transport::Mechanism mechanism = transport::Mechanism::none;
  std::vector<std::string> holds;
  std::vector<std::string> does_not_hold;
  // These two follow the server's name.
  std::string warning;   // the gateway's keys or policy are within its reach
  std::string obstacle;  // it cannot start
  std::string home;
  std::vector<Refusal> refused;  // the latest last

  [[nodiscard]] std::string json() const;
  // Reads like "profile, by namespaces".
  [[nodiscard]] std::string summary() const;
};

}  // namespace mcpgate::sandbox
