#pragma once

#include "proxy/calls/path.hpp"
#include "proxy/managed/request.hpp"

// The built-in and custom tools, which the host runs itself, in a live session.
namespace mcpgate::managed {

// One that the session does not define is known by its name alone.
std::shared_ptr<const policy::Tool> tool_of_use(const sessions::SessionRecord& record, const events::Use& use);

std::string read_cwd(json::Reader& reader, json::Value value);

// Such a call takes two requests if it is held: one submits it and gets its event at once, and the next, which has
// `earlier_ask`, waits for the answer. To run it is to tell the host that it may.
class HostToolCall final : public calls::Call {
 public:
  struct Submission {
    std::string name;
    json::Value input;  // absent in the second request
    std::string cwd;    // empty: unknown
    bool unmapped = false;
    transport::Clock::time_point wait_until;
    std::string project;  // the workspace, if that is not `cwd`
  };
  HostToolCall(Context& context, const calls::Path& path, sessions::ApiSession& session, Submission submission);

  Task<std::optional<mcp::Reply>> find() override;
  bool follow_reload() override;

  [[nodiscard]] events::Author author() const override { return context_.author(session_.id()); }
  [[nodiscard]] sessions::SharedMemory& memory() const override { return *session_.memory(); }
  [[nodiscard]] calls::AskScope ask_scope() const override;
  [[nodiscard]] controls::Conversation conversation() const override {
    return {identity.actor.principal, session_.id()};
  }
  [[nodiscard]] std::string digest() const override;

  transport::Clock::time_point begin_waiting() override { return submission_.wait_until; }
  void on_departure(transport::Callback callback) override;
  [[nodiscard]] bool waiting() const override { return !context_.exchange->peer_gone(); }
  [[nodiscard]] bool collects_approval() const override { return earlier_ask && waiting(); }

  Task<calls::Ran> run(events::Permitted& /*permitted*/) override { co_return calls::Ran(); }
  Task<mcp::Reply> close(const events::Use& /*use*/, mcp::Reply reply) override { co_return reply; }

 private:
  Task<bool> fetch_input();

  Context& context_;
  const calls::Path& path_;
  sessions::ApiSession& session_;
  Submission submission_;
  std::shared_ptr<const sessions::SessionRecord> record_;
  json::Document stored_input_;
  std::shared_ptr<transport::Callback> on_departure_;
};

}  // namespace mcpgate::managed
