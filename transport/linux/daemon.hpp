#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "transport/descriptor.hpp"

// Processes that are not our children.
namespace mcpgate::transport {

// It stays the same process even if its id is given to another.
class OtherProcess {
 public:
  explicit OtherProcess(pid_t id);
  void signal(int number) const;
  [[nodiscard]] bool ends_within(std::chrono::milliseconds time) const;

 private:
  UniqueFd handle_;
};

// Starts `command`, whose first word is a path, in a session of its own with "/" as its folder. It gets only
// `environment`, and no descriptor but `output`. It is no descendant of ours, so it outlives whoever ends our tree.
// Throws if it cannot be run.
void start_detached(std::vector<std::string> command, std::vector<std::string> environment, int output);

// Runs a program from the PATH with our environment, and discards its output. False unless it succeeds.
bool run_quietly(std::vector<std::string> command);

// Whether a listener could be opened there now.
bool is_free_loopback_port(std::uint16_t port);

}  // namespace mcpgate::transport
