#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "proxy/hosts/entry.hpp"

namespace mcpgate::hosts {

// Hands out each name once, and after that the name with a number.
class FreeNames {
 public:
  explicit FreeNames(char separator) : separator_(separator) {}
  void reserve(std::string_view name) { taken_.emplace(name); }
  std::string take(const std::string& wanted);

 private:
  char separator_;
  std::set<std::string> taken_;
  std::map<std::string, int> last_numbers_;
};

// Rewrites an entry's strings in the gateway's notation, with the credentials moved out.
class Values {
 public:
  enum class Field : std::uint8_t { variable, argument, folder, other };

  // For `import`: credentials go into variables, and those that `host_file` refers to keep their meaning.
  static Values into_variables(std::string_view host_file);
  // For `setup`, whose gateway has no host's environment: variables are read now, and credentials go into files.
  static Values into_files(const std::filesystem::path& folder);
  [[nodiscard]] bool reads_variables() const { return !folder_.empty(); }

  // `label` is the header, variable or option that names the value, and `place` tells a person where it stood.
  std::string convert(std::string_view text, const Entry& entry, Field field, std::string_view label,
                      std::string_view place);

  // Each variable that the converted strings need, with where to get its value.
  [[nodiscard]] const std::map<std::string, std::string>& variables() const { return needed_; }
  // The files that `converted` refers to and that do not exist yet, with their content.
  [[nodiscard]] std::map<std::filesystem::path, std::string> new_files_in(std::string_view converted) const;
  // Why a string since the last call could not be given a value; empty if all could.
  std::string take_obstacle() { return std::exchange(obstacle_, {}); }

 private:
  std::string translate(std::string_view inside, const Entry& entry, Field field, bool holds_credential);
  std::string translate_workspace(std::string_view inside, const Entry& entry, Field field);
  std::string translate_file(std::string_view path);
  std::string read_variable(const std::string& name, std::string_view reference, bool holds_credential);
  std::string need(const std::string& name, const std::string& origin);
  std::string move_out(std::string_view value, const std::string& wanted_name, const std::string& origin);

  std::filesystem::path folder_;
  FreeNames names_{'_'};
  std::map<std::string, std::string> needed_;
  std::map<std::pair<std::string, std::string>, std::string> moved_;  // by the wanted name and the value
  std::map<std::string, std::filesystem::path> files_;                // by their content
  std::map<std::filesystem::path, std::string> new_files_;
  std::string obstacle_;
};

}  // namespace mcpgate::hosts
