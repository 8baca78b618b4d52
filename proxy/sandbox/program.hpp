#pragma once

#include <string>
#include <vector>

#include "proxy/config/config.hpp"
#include "transport/child_process.hpp"
#include "transport/linux/confinement.hpp"

namespace mcpgate::sandbox {

// A command as it will be started, and what can be told about it from its files.
struct Program {
  std::string command;
  std::vector<std::string> arguments;
  config::StringMap environment;
  std::string directory;  // empty: the gateway's

  [[nodiscard]] std::string name() const { return std::filesystem::path(command).filename(); }
  // In either case, as npm reads them. Empty if it is not set.
  [[nodiscard]] std::string variable(std::string_view name) const;
  // Absolute. For a bare name it searches PATH, and is empty if there is none.
  [[nodiscard]] std::filesystem::path locate(const std::string& program) const;
  [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& path) const;
  [[nodiscard]] transport::ChildOptions options() const;

  // The files and folders that it needs in order to start: its own, its interpreter's, and those of its script.
  [[nodiscard]] transport::Paths installation() const;
  [[nodiscard]] transport::Paths installation_of(const std::filesystem::path& executable) const;
  // The folders that it was told of, as its working folder, in an argument or in a variable.
  [[nodiscard]] transport::Paths named_folders() const;
  // Whether it starts a set-user-ID program, which gains nothing under either mechanism.
  [[nodiscard]] bool needs_privileges() const;
};

}  // namespace mcpgate::sandbox
