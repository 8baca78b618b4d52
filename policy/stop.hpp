#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/decision.hpp"

namespace mcpgate::policy {

// An emergency stop. An empty part matches anything, so an empty stop blocks everything.
struct Stop {
  enum class Kind : std::uint8_t {
    ordinary,
    offboarded,  // of a person who has left
    restored,    // of everything, because the store was restored or lost
  };
  struct Tool {
    std::string server;
    std::string name;
    bool operator==(const Tool&) const = default;
  };

  std::string server;
  std::string tool;
  std::string principal;
  std::string message;
  Kind kind = Kind::ordinary;
  std::string stopped_by;
  // Those that `tool` named through an alias, or an agent's own name for their server, when the stop was made.
  std::vector<Tool> also;

  // From here on the three parts are globs too, and `tool` may be a name that hosts see. Gives the fault of a part
  // that is no glob, which then matches only itself.
  std::optional<std::string> compile();

  [[nodiscard]] bool covers_server(std::string_view name) const;
  [[nodiscard]] bool covers_tool(std::string_view server_name, std::string_view name) const;
  [[nodiscard]] bool covers_principal(std::string_view name) const;
  // `tool_name` is empty for methods other than a call, which a stop of one tool leaves alone.
  [[nodiscard]] bool covers(std::string_view server_name, std::string_view tool_name, std::string_view caller) const {
    return covers_server(server_name) && covers_tool(server_name, tool_name) && covers_principal(caller);
  }
  // A stop of a principal alone takes all of its rights, and not only its calls.
  [[nodiscard]] bool shuts_out(std::string_view name) const {
    return server.empty() && tool.empty() && !principal.empty() && covers_principal(name);
  }

  struct Patterns;
  std::shared_ptr<const Patterns> patterns;
};

// Why one of the stops blocks this, if one does.
std::optional<Reason> stop_reason(std::span<const Stop> stops, std::string_view server, std::string_view tool,
                                  std::string_view principal);

}  // namespace mcpgate::policy
