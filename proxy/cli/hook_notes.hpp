#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace mcpgate::cli {

// What one run of the hook leaves for a later one, in a folder of the user's. Throws if it cannot be written.
class HookNotes {
 public:
  explicit HookNotes(std::string_view host_session);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  // About the host's session. A note that is not there reads as empty.
  void write(std::string_view name, std::string_view text) const;
  [[nodiscard]] std::string read(std::string_view name) const;
  void erase(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const;
  void end_session() const;
  // For a name that holds others' text.
  static std::string name_for(std::string_view kind, std::string_view text);

  // Prompts that are due together arrive joined into one, and may outlive their session. So each line is noted, as
  // a digest, for all sessions.
  void note_scheduled(std::string_view prompt) const;
  [[nodiscard]] bool has_scheduled_line(std::string_view prompt) const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path session_;
};

}  // namespace mcpgate::cli
