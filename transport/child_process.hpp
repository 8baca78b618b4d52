#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "transport/byte_budget.hpp"
#include "transport/loop.hpp"

namespace mcpgate::transport {

struct Confinement;

struct ChildOptions {
  std::string command;  // looked up in the PATH of `environment`; no shell is involved
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=value, and all that the child gets
  std::string directory;
  std::size_t line_limit = 0;
  ByteBudget* budget = nullptr;
  const Confinement* confinement = nullptr;
};

inline constexpr std::string_view clean_exit = "exited with status 0";

// All run on the child's loop, and none after on_exit or after the ChildProcess is destroyed.
struct ChildHandlers {
  std::function<void(std::string line)> on_line;
  // A line past the limit or the budget is dropped; its two ends let the reader find which request it answered.
  std::function<void(std::string_view head, std::string_view tail)> on_oversized_line;
  std::function<void(std::string_view line)> on_stderr_line;
  // After the last line of output. `how` reads like "exited with status 1".
  std::function<void(std::string how)> on_exit;
};

// A child in a process group of its own that speaks in lines. It belongs to the loop that started it.
class ChildProcess {
 public:
  static std::expected<std::unique_ptr<ChildProcess>, std::string> start(const ChildOptions& options,
                                                                         ChildHandlers handlers);
  // Stops the child in the background.
  virtual ~ChildProcess() = default;

  // Queues one line of JSON, with line ends between its tokens turned into spaces. False, with nothing sent,
  // if the child has gone or is too far behind.
  [[nodiscard]] virtual bool write_line(std::string json) = 0;
  // Closes its input, then sends the group SIGTERM, and SIGKILL 5 s later. Returns when the group is gone.
  virtual Task<> stop() = 0;

  // Process groups, on all loops, that have not ended yet. The gateway waits for 0 before it exits.
  static std::size_t living();
};

}  // namespace mcpgate::transport
