#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mcp/json/document.hpp"

namespace mcpgate::policy {

struct SecretMatch {
  std::size_t offset = 0;
  std::size_t size = 0;
  std::string_view kind;  // "github_token", "private_key", "configured", …

  [[nodiscard]] std::string label() const { return "[masked:" + std::string(kind) + "]"; }
};

// In order, with those that overlap made one.
std::vector<SecretMatch> joined(std::vector<SecretMatch> matches);

class LiveSecrets;
class PersonalData;

// The forms in which these may turn up, escaped or encoded. Each has at least eight bytes.
std::vector<std::string> secret_spellings(const std::vector<std::string>& secrets);

// Finds well-known credential formats, private keys and the gateway's own secrets, and masks these and `personal` data.
// Only `live` changes.
class SecretScanner {
 public:
  explicit SecretScanner(const std::vector<std::string>& configured_secrets = {},
                         std::shared_ptr<const LiveSecrets> live = nullptr,
                         std::shared_ptr<const PersonalData> personal = nullptr);
  ~SecretScanner();

  // The secrets alone. In order, without overlaps.
  [[nodiscard]] std::vector<SecretMatch> find(std::string_view text) const;
  [[nodiscard]] bool holds_secret(json::Value value) const;
  // The same with personal data: all that is masked.
  [[nodiscard]] std::vector<SecretMatch> find_all(std::string_view text) const;
  // Each match becomes "[masked:KIND]".
  [[nodiscard]] std::string mask(std::string_view text) const;
  // The value's text with secrets and password-like members masked and all other bytes kept. Nothing if it
  // holds none, which is the usual case and costs no copy.
  [[nodiscard]] std::optional<std::string> mask_json(json::Value value) const;

  [[nodiscard]] const std::shared_ptr<const PersonalData>& personal() const { return personal_; }

 private:
  struct State;
  std::unique_ptr<const State> state_;
  std::shared_ptr<const LiveSecrets> live_;
  std::shared_ptr<const PersonalData> personal_;
};

}  // namespace mcpgate::policy
