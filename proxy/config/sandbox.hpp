#pragma once

#include <cstdint>
#include <expected>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace mcpgate::config {

// A host, in its one spelling: a name in lower case with no closing dot, or an IP address with no brackets.
// Empty if the text is neither.
std::string normal_host(std::string_view text);

// An entry of a profile's `network`.
struct HostPattern {
  std::string host;        // as from normal_host, or such a name after "*."
  std::uint16_t port = 0;  // 0: any

  static std::expected<HostPattern, std::string> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const HostPattern&) const = default;
};

// A stdio server's `sandbox`.
struct Sandbox {
  enum class Mode : std::uint8_t { usual, profile, off };
  Mode mode = Mode::usual;
  std::vector<std::string> read;  // absolute; their links are followed at each launch
  std::vector<std::string> write;
  bool whole_network = false;
  std::vector<HostPattern> hosts;
  bool operator==(const Sandbox&) const = default;
};

// What belongs to the gateway, and no stdio server may reach. Some may not exist.
struct PrivatePaths {
  std::filesystem::path data_folder;
  std::filesystem::path state_folder;               // with the saved logins
  std::vector<std::filesystem::path> secrets;       // other files and folders
  std::vector<std::filesystem::path> policy_files;  // these may be read

  // Why a profile must not list the path; empty if it may.
  [[nodiscard]] std::string objection_to(const std::filesystem::path& listed) const;
};

}  // namespace mcpgate::config
