#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "mcp/json/document.hpp"

namespace mcpgate::policy {

struct Recollection;
struct Tool;
class SecretScanner;
class Workbench;

// What `auto` remembers of one session: keyed fingerprints, never text, in bounded space. Not thread-safe.
class SessionMemory {
 public:
  explicit SessionMemory(std::string_view fingerprint_key);
  ~SessionMemory();

  void add_user_message(std::string_view text);
  // `result` is an object with MCP's `content` and, perhaps, `structuredContent`.
  void add_result(const Tool& tool, json::Value arguments, json::Value result, const SecretScanner& secrets);
  // Things happened in the session that this memory did not see, as after a restart.
  void mark_lost();
  // It has all that the user said, but not all results.
  void mark_results_lost();

  // For another process with the same key. The bytes must be kept from being changed on the way. Those of another
  // format leave the memory as it was, and give false.
  [[nodiscard]] std::string save() const;
  bool restore(std::string_view saved);

  [[nodiscard]] const Recollection& recollection() const { return *state_; }
  [[nodiscard]] Workbench& bench();

 private:
  std::unique_ptr<Recollection> state_;
};

}  // namespace mcpgate::policy
