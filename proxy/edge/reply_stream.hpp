#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "transport/byte_budget.hpp"
#include "transport/http_server.hpp"

namespace mcpgate::edge {

// The way back for one HTTP request. A quick answer goes as plain JSON; anything said before it, or a wait,
// turns the reply into an SSE stream. It belongs to the session's loop.
class ReplyStream : public std::enable_shared_from_this<ReplyStream> {
 public:
  // Legacy streams number their events and keep the recent ones, so that a caller can resume.
  struct Resumption {
    std::string stream_id;
    bool primed = false;  // begins with an empty event, which gives the caller an id to resume from
    transport::ByteBudget* budget = nullptr;
  };

  // With no exchange, it collects events until one is attached.
  static std::shared_ptr<ReplyStream> create(std::shared_ptr<transport::Exchange> exchange);

  // Both are set before anything is sent. `on_open` runs as the reply becomes a stream.
  std::function<Resumption(ReplyStream&)> on_open;
  transport::Callback on_gone;

  [[nodiscard]] bool connected() const { return exchange_ && !exchange_->peer_gone(); }
  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] bool prefers_stream() const { return prefers_stream_; }

  // False if the caller does not accept streams.
  bool open();
  // False, with nothing sent, if there can be no stream or the caller is far behind in reading it.
  bool send(std::string_view message);
  // Sends whatever the backlog, since each request has only one.
  void send_answer(std::string_view message);
  // Ends the reply, with a last message unless that is empty.
  void finish(std::string message, int status = 200);

  // Continues on another exchange with the events after `last_seen`, or if that is absent, those never sent.
  void attach(std::shared_ptr<transport::Exchange> exchange, std::optional<std::uint64_t> last_seen);
  // Ends the current exchange's stream, but stays ready for another.
  void detach();
  // Detaches, if the caller prefers streams and has been told how to come back for the rest. Any other is spared it.
  // The caller is asked to wait for `delay`, and `when_back` runs when it has come back.
  bool release(transport::Duration delay, transport::Callback when_back);

 private:
  struct Frame {
    std::uint64_t number = 0;
    std::string text;
  };

  void watch_exchange();
  void keep_alive();
  void emit(std::string_view message);
  void remember(std::string frame);

  std::shared_ptr<transport::Exchange> exchange_;
  transport::Timer timer_;
  transport::Callback when_back_;
  bool accepts_stream_ = true;
  bool prefers_stream_ = false;
  bool open_ = false;
  bool finished_ = false;

  Resumption resumption_;
  std::uint64_t last_number_ = 0;
  std::uint64_t last_written_ = 0;
  std::vector<Frame> history_;
  std::size_t history_bytes_ = 0;
  transport::ByteBudget::Lease history_lease_;
};

}  // namespace mcpgate::edge
