#pragma once

#include <expected>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "proxy/hosts/edit.hpp"

namespace mcpgate::hosts {

class TomlOutline;

// A host's file: JSON with comments, or by its name TOML. Errors begin with the path.
class Settings {
 public:
  // A file that is missing or empty holds no settings, and is no error.
  static std::expected<Settings, std::string> read(const std::filesystem::path& path);
  static std::expected<Settings, std::string> parse(const std::filesystem::path& path, std::string text);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] json::Value root() const { return document_.root(); }
  [[nodiscard]] bool is_toml() const { return toml_ != nullptr; }

  // The file with the edits made, and all its other bytes as they were. `made` gets what that took.
  [[nodiscard]] std::expected<Settings, std::string> edited(std::span<const Edit> edits, Splices* made = nullptr) const;

 private:
  std::filesystem::path path_;
  std::string text_;
  json::Document document_;
  std::shared_ptr<const TomlOutline> toml_;
};

// Always the same, so that the next run clears what a killed one has left.
inline constexpr std::string_view draft_suffix = ".mcpgate-draft";

// Why the file cannot be replaced; empty if it can.
std::string obstacle_to_writing(const std::filesystem::path& path);
// The folders that writing the file would make, the innermost first.
std::vector<std::filesystem::path> missing_folders(const std::filesystem::path& file);
// Readers, and a crash, see the old text or the new one. A link is followed, and the mode and owner stay; a new file is
// private. Throws if it fails, or if the file no longer holds `expected`.
void replace_file(const std::filesystem::path& path, std::string_view expected, std::string_view text);

}  // namespace mcpgate::hosts
