#pragma once

#include <sys/types.h>

#include "transport/child_process.hpp"
#include "transport/descriptor.hpp"

namespace mcpgate::transport {

// The leader of a new process group, and our ends of its pipes.
struct Launched {
  pid_t pid = 0;
  UniqueFd exit;  // readable once it has exited
  UniqueFd input;
  UniqueFd output;
  UniqueFd errors;
};

// Empty if there is none. posix_spawnp would search our own PATH, not the child's.
std::string find_program(const ChildOptions& options);

// The child inherits no other descriptor, no signal disposition and no signal mask.
std::expected<Launched, std::string> launch(const ChildOptions& options);

}  // namespace mcpgate::transport
