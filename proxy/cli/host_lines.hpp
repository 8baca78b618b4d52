#pragma once

#include <functional>
#include <string>
#include <thread>

#include "transport/lines.hpp"
#include "transport/linux/system.hpp"
#include "transport/loop.hpp"

// This process's standard input and output, as the lines of the stdio transport.
namespace mcpgate::cli {

inline constexpr std::size_t longest_host_line = std::size_t{256} << 20U;

// Reads on a thread of its own, so that a host which writes before it reads cannot deadlock with a blocked write.
class HostInput {
 public:
  struct Line : transport::LineSplitter::Line {
    transport::ByteBudget::Lease lease;  // reading pauses while too many lines are alive
  };

  // Both handlers run on the loop.
  HostInput(transport::Loop& loop, std::function<void(Line)> on_line, std::function<void()> on_end);
  ~HostInput();

 private:
  void read(transport::Loop& loop);

  std::function<void(Line)> on_line_;
  std::function<void()> on_end_;
  transport::StopFlag stop_;
  std::thread thread_;
};

// Blocks until the host has taken it. False if the host has gone.
bool write_host_line(std::string json);

}  // namespace mcpgate::cli
