#pragma once

#include <cstdint>
#include <expected>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Each command is a Command in a file of its own, and commands.cpp lists them. Those that read a config use
// ConfigOptions. Those that talk to a running gateway find it with ClientOptions, and call it with a GatewayClient.
namespace mcpgate::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, usage = 2 };

struct Option {
  std::string_view name;  // "--config", "-f,--follow", or "ID" for a positional argument
  std::string_view help;
  // A bool is a flag. A vector takes repeats and comma-separated lists.
  std::variant<std::string*, bool*, std::int64_t*, std::vector<std::string>*> target;
  bool required = false;
};
using Options = std::vector<Option>;

inline Options operator+(Options left, const Options& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// The options point at members, which are filled before run(). An exception that leaves run() is printed, and
// the exit status is 1, or 2 for a UsageError.
class Command {
 public:
  virtual ~Command() = default;
  virtual Options options() = 0;
  virtual Exit run() = 0;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The value, or the end of the command with the error as its message.
template <typename Failure = std::runtime_error, typename T>
T or_fail(std::expected<T, std::string> result) {
  if (!result) throw Failure(result.error());
  return *std::move(result);
}

}  // namespace mcpgate::cli
