#pragma once

#include <memory>
#include <string>

#include "proxy/calls/path.hpp"

namespace mcpgate::calls {

// Under `approvals.in_host`, puts a held call to the person at its host, as an elicitation, and passes their answer on
// to the ask. It lives on the call's loop.
class HostQuestion {
 public:
  // `why` is the ask's reason, for the person.
  HostQuestion(const Path& path, Call& call, std::shared_ptr<asks::Waiter> waiter, const std::string& why);
  HostQuestion(const HostQuestion&) = delete;
  HostQuestion& operator=(const HostQuestion&) = delete;
  ~HostQuestion() = default;

  // Withdraws the question if it is still open. It must have returned before this is destroyed.
  transport::Task<> end();

 private:
  transport::Task<> ask(std::string question);

  const Path& path_;
  Call& call_;
  std::shared_ptr<asks::Waiter> waiter_;
  transport::Cancellation withdrawn_;
  transport::Wakeup ended_;
  bool is_open_ = true;
};

}  // namespace mcpgate::calls
