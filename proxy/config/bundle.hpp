#pragma once

#include <cstdint>
#include <expected>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "policy/rules/parse.hpp"
#include "transport/crypto.hpp"

// A bundle is rule files with their lists, signed, as one JSON text. docs/bundles.md has the format.
namespace mcpgate::config {

struct Bundle {
  static constexpr std::size_t most_bytes = std::size_t{16} << 20U;

  std::string name;
  std::int64_t version = 0;
  json::Document document;  // as it was signed
  policy::ParsedRules rules;

  // Checks the signature before it reads any rule. `origin` is as in RuleContext.
  static std::expected<std::shared_ptr<const Bundle>, std::string> open(std::string text, std::string_view public_key,
                                                                        std::string origin);
  // The signed text, or each fault of the files with its place.
  static std::expected<std::string, std::vector<std::string>> make(const std::vector<std::filesystem::path>& files,
                                                                   std::string_view name, std::int64_t version,
                                                                   const transport::Digest& seed);

  // For the log: the rule files, and the digest of all that was signed.
  [[nodiscard]] std::string stored_form() const;
};

}  // namespace mcpgate::config
