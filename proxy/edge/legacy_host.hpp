#pragma once

#include <map>
#include <memory>
#include <string>

#include "mcp/json/writer.hpp"
#include "proxy/edge/arrival.hpp"
#include "proxy/edge/reply_stream.hpp"

namespace mcpgate::edge {

// The MCP session of a host that opened with `initialize`.
class LegacyHost final : public sessions::Host {
 public:
  // What `initialize` settled.
  struct Terms {
    std::string secret;  // of its token, since the session's id is in the log for many to read
    std::string only_server;
    upstream::ClientProfile profile;
    std::string offered_capabilities;

    static Terms from_json(std::string text);
    [[nodiscard]] std::string json() const;
  };
  // On the session's loop. Adds a host to the arrival's session, and gives its token.
  static std::string add(const Arrival& arrival, Terms terms, bool served_before);
  LegacyHost(const Arrival& arrival, Terms terms, std::uint64_t numbered_after);

  [[nodiscard]] const std::string& only_server() const { return only_server_; }

  // A way back that the host can resume once it is a stream.
  std::shared_ptr<ReplyStream> reply_stream(std::shared_ptr<transport::Exchange> exchange);
  // A GET: resumes the stream that Last-Event-ID names, or else becomes the one for unprompted messages.
  void listen(const std::shared_ptr<transport::Exchange>& exchange);

  // Requests in flight, by id. A host may use one id twice.
  using Running = std::multimap<std::string, methods::HostRequest*, std::less<>>;
  Running running;

  // Sends each question as a request, on `stream` if it can, and collects the host's responses.
  transport::Task<sessions::Answers> ask(json::Value questions, transport::Cancellation& withdrawn,
                                         std::shared_ptr<ReplyStream> stream);
  void take_response(const mcp::Message& response);

  void notify_host(std::string_view server, std::string_view method, std::string_view params) override;
  transport::Task<sessions::Answers> ask_host(json::Value questions, transport::Cancellation& withdrawn) override;
  void close() override;

 private:
  struct Round {
    std::map<std::string, std::string> open;  // request id to the question's key
    json::Object answers;
    std::string error;
    transport::Wakeup wakeup;
  };

  ReplyStream::Resumption register_stream(ReplyStream& stream);
  ReplyStream& unprompted();

  const Parts& edge_;
  std::string only_server_;
  json::Document offered_capabilities_;
  std::shared_ptr<ReplyStream> unprompted_;
  std::optional<sessions::Session::Activity> listening_;
  std::shared_ptr<void> drain_watch_;
  std::map<std::uint64_t, std::shared_ptr<ReplyStream>> streams_;
  std::size_t prune_at_ = 0;
  std::uint64_t numbered_after_;
  std::uint64_t last_stream_ = numbered_after_;
  std::map<std::string, Round*, std::less<>> rounds_;
  std::uint64_t last_question_ = numbered_after_;
  bool closed_ = false;
};

}  // namespace mcpgate::edge
