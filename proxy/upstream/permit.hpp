#pragma once

#include <string_view>

namespace mcpgate::events {
class Journal;
}

namespace mcpgate::upstream {

struct Request;

// Proof that an allow, or the spending of an approval, is on disk. It buys one `tools/call`: the one that was judged.
class Permit {
 public:
  // The views must outlive the permit.
  struct Terms {
    std::string_view server;
    std::string_view tool;
    std::string_view arguments;
  };

  Permit(Permit&&) = default;
  Permit& operator=(Permit&&) = default;
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit() = default;

  [[nodiscard]] bool covers(std::string_view server, const Request& request) const;
  // For views that are about to end. A copy that differs is not taken.
  void use_copies(std::string_view server, std::string_view tool) {
    if (server == terms_.server && tool == terms_.tool) terms_ = {server, tool, terms_.arguments};
  }

 private:
  friend class events::Journal;
  friend struct PermitForTests;
  explicit Permit(Terms terms) : terms_(terms) {}

  Terms terms_;
};

}  // namespace mcpgate::upstream
