#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proxy/edge/modern_host.hpp"

namespace mcpgate::edge {

// A modern caller's request through all of its rounds. When the server has questions, the HTTP request is
// answered with `input_required` and this one is parked under a single-use state; the retry that brings the
// state continues it. So the call is judged and approved once, and the server gets only the first round's
// arguments.
class ModernRequest final : public methods::HostRequest {
 public:
  ModernRequest(methods::Inbound inbound, ModernHost& host, const std::shared_ptr<transport::Exchange>& exchange);

  transport::Task<> run();
  // Whether the retry asks for the same thing as the first round did.
  [[nodiscard]] bool repeats(const methods::Inbound& retry) const;
  void resume(const mcp::Message& retry, const std::shared_ptr<transport::Exchange>& exchange);
  // No retry will come.
  void abandon();

  [[nodiscard]] bool waiting() const override { return stream_ && stream_->connected(); }
  void begin_stream() override;
  std::optional<std::string> mirror_fault(const policy::Tool& called, json::Value arguments) override;

 private:
  void send_notification(std::string_view method, std::string_view params) override;
  transport::Task<sessions::Answers> ask_caller(json::Value questions, transport::Cancellation& withdrawn) override;
  void attach(const std::shared_ptr<transport::Exchange>& exchange);
  [[nodiscard]] bool asks_in_rounds() const;
  transport::Task<bool> await_caller(transport::Cancellation& withdrawn);

  ModernHost& host_;
  std::shared_ptr<transport::Exchange> first_exchange_;
  mcp::Message round_;                        // the one being served
  std::shared_ptr<ReplyStream> stream_;       // null while parked
  transport::ByteBudget::Lease round_lease_;  // a later round outlives its exchange
  std::string state_;
  bool asked_ = false;
  bool asking_ = false;
  bool abandoned_ = false;
  transport::Wakeup changed_;
};

}  // namespace mcpgate::edge
