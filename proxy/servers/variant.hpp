#pragma once

#include <array>
#include <string>
#include <string_view>

namespace mcpgate::servers {

// A server may list a tool differently to different kinds of host. Each kind is a variant, and a tool has a pin for
// each variant in which it differs, so that the hosts do not undo each other's pins.
struct Variant {
  bool legacy = false;  // the legacy era of a server that has both
  bool apps = false;    // a host that shows views, at a server that has some

  // No tool has this character in its name.
  static constexpr char separator = '\x1f';

  // What the tool's pin for this variant is kept under. For the plain variant that is the tool's name.
  [[nodiscard]] std::string slot(std::string_view tool) const {
    std::string slot(tool);
    if (apps) slot.append(1, separator).append("apps");
    if (legacy) slot.append(1, separator).append("legacy");
    return slot;
  }
  static std::string tool_in(std::string_view slot) { return std::string(slot.substr(0, slot.find(separator))); }

  auto operator<=>(const Variant&) const = default;
};

inline constexpr std::array<Variant, 4> variants{{{false, false}, {false, true}, {true, false}, {true, true}}};

}  // namespace mcpgate::servers
