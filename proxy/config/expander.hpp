#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proxy/config/reader.hpp"

namespace mcpgate::config {

struct Piece;

// Expands the strings of one config file, and remembers their credentials and how each may be shown.
class Expander {
 public:
  enum class Secrecy : std::uint8_t {
    open,        // a URL, an argument or a path: only the credentials found in it are masked
    hidden,      // a header or a variable: never shown, but masked elsewhere only if it seems a credential
    credential,  // a key
  };

  // Relative paths start at `folder`.
  Expander(Reader& reader, std::filesystem::path folder) : reader_(reader), folder_(std::move(folder)) {}

  // Nothing if the value is absent or at fault. `label` is what names it, such as a header.
  std::optional<std::string> text(json::Value value, Secrecy secrecy = Secrecy::open, std::string_view label = {});
  // Absolute and normal; empty if the value is absent or at fault.
  std::string path(json::Value value) { return path(value, folder_); }
  std::string path(json::Value value, const std::filesystem::path& folder);
  // An http or https URL; likewise.
  std::string url(json::Value value);

  // Whether ${project} may stand in what is read next.
  void allow_project(bool allowed) { allows_project_ = allowed; }

  // The value as compact JSON, unexpanded, with the strings that were read so far masked.
  [[nodiscard]] std::string shown(json::Value value) const;
  [[nodiscard]] std::vector<std::string> secrets() const { return {secrets_.begin(), secrets_.end()}; }

  // From now on, a reference that is not at hand makes its string count as absent, instead of being a fault.
  void allow_unresolved(bool allowed) { allows_unresolved_ = allowed; }
  [[nodiscard]] std::vector<std::string> unresolved() const { return {unresolved_.begin(), unresolved_.end()}; }
  [[nodiscard]] bool is_unresolved(json::Value value) const { return left_out_.contains(value.node()); }

  // Those that ${file:PATH} named.
  [[nodiscard]] const std::set<std::string>& secret_files() const { return secret_files_; }

 private:
  std::optional<std::string> resolve(const Piece& piece, json::Value place);
  void miss(const Piece& piece, json::Value place, std::string message);
  void note_credentials(std::string_view label, std::string_view text);

  Reader& reader_;
  std::filesystem::path folder_;
  std::map<const json::Node*, std::string> masked_;
  std::set<std::string> secrets_;
  std::set<std::string> secret_files_;
  bool allows_unresolved_ = false;
  std::set<std::string> unresolved_;
  std::set<const json::Node*> left_out_;
  bool allows_project_ = false;
};

}  // namespace mcpgate::config
