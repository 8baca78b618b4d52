#pragma once

#include <expected>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "proxy/config/reader.hpp"

namespace mcpgate::config {

// A JSON file that a person wrote.
struct SourceFile {
  std::filesystem::path path;
  json::Document document;

  // The error begins with the path.
  static std::expected<SourceFile, std::string> read(const std::filesystem::path& path);
  static std::expected<SourceFile, std::string> parse(const std::filesystem::path& path, const std::string& text);
  // The first 200 faults that lie in this file, from top to bottom, as "FILE:LINE:COLUMN: /json/pointer: cause".
  [[nodiscard]] std::vector<std::string> describe(std::span<const json::Complaint> faults) const;
};

bool lies_in(std::string_view text, json::Value value);
// One of the files must hold the value.
const SourceFile& owner_of(std::span<const SourceFile> files, json::Value value);

}  // namespace mcpgate::config
