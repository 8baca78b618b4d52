#pragma once

#include "mcp/json/document.hpp"
#include "proxy/store/record.hpp"

// Events that sign the chain before them. docs/audit-format.md specifies them.
namespace mcpgate::store {

constexpr std::string_view checkpoint_type = "gateway.checkpoint";
// These two close the event that they are about.
constexpr std::string_view erasure_type = "gateway.erased";
constexpr std::string_view pruning_type = "gateway.pruned";

constexpr bool is_signed_type(std::string_view type) {
  return type == checkpoint_type || type == erasure_type || type == pruning_type;
}

struct Statement {
  std::string type;
  Link head;  // the event just before
  Time time;
  // The erased event, the last pruned one, or for a checkpoint how many events a start found unsigned.
  Seq number = 0;

  [[nodiscard]] std::string text() const;
};

// An event's `gateway.signed`.
struct Signed {
  Statement statement;
  std::string key;
  std::string signature;

  static std::optional<Signed> of(json::Value event);
  static std::optional<Signed> of(std::string_view event);
  // Whether the key that it names made it. Whether that key is to be trusted is another matter.
  [[nodiscard]] bool is_authentic() const;
};

class SigningKey {
 public:
  explicit SigningKey(std::string_view master_key);

  [[nodiscard]] std::string public_key() const;
  // The JSON of `gateway.signed`.
  [[nodiscard]] std::string sign(const Statement& statement) const;

 private:
  transport::Digest seed_;
};

}  // namespace mcpgate::store
