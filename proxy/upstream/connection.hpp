#pragma once

#include <deque>
#include <map>
#include <memory>

#include "proxy/upstream/skim.hpp"
#include "proxy/upstream/wire.hpp"

namespace mcpgate::upstream {

inline constexpr std::string_view listen_method = "subscriptions/listen";

// While a caller thinks, a question is in memory as it came, as a round, and in the caller's revision.
inline constexpr std::size_t copies_of_a_question = 3;

// Whether a server may ask its questions during this request, in either era.
constexpr bool takes_input(std::string_view method) {
  return method == "tools/call" || method == "prompts/get" || method == "resources/read";
}

// Whether a client with these capabilities may be sent this request.
bool declares(std::string_view capabilities, std::string_view method);

// One process or server session, and the requests that are under way on it in both directions. It belongs to
// one loop. Its seat in the roster keeps it alive until it is closed.
class Connection final : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<ServerState> server, std::shared_ptr<LinkState> link);

  // Takes a seat in the roster, without contacting the server.
  transport::Task<std::expected<void, Symptom>> admit(Deadline& deadline);
  void start(Dialect dialect);
  Wire& wire() { return *wire_; }
  // The opening is done: requests may come.
  void establish(std::shared_ptr<const Greeting> greeting);
  void close(Symptom why);

  [[nodiscard]] bool usable() const { return greeting_ && !retired_; }
  [[nodiscard]] const std::optional<Symptom>& closed() const { return closed_; }
  [[nodiscard]] const std::shared_ptr<const Greeting>& greeting() const { return greeting_; }
  [[nodiscard]] bool modern() const { return greeting_ && mcp::is_modern(greeting_->revision); }
  LinkState& link() { return *link_; }

  std::shared_ptr<Call> begin(std::string_view method);
  // Returns with the call settled, or a notification sent. If the deadline stops first, the server is told.
  transport::Task<> exchange(std::shared_ptr<Call> call, std::string text, transport::Headers headers,
                             Deadline& deadline);
  // Sends a notification or a response in the background.
  void post(std::string text);
  // In `pause` and `ask`, closing the connection stops the deadline.
  transport::Task<> pause(transport::Duration delay, Deadline& deadline);
  transport::Task<std::expected<std::string, std::string>> ask(Peer& peer, std::string round, Deadline& deadline);

  // What the wire calls. `carrier` is the call whose HTTP response held the message, or null.
  // A large message is parsed on a worker. A wire that can wait for that uses `receive_in_order`; for one that
  // cannot, `receive` keeps what comes meanwhile in a queue.
  void receive(std::string text, Call* carrier);
  transport::Task<> receive_in_order(std::string text, Call* carrier);
  void receive_oversized(std::string_view head, std::string_view tail, Call* carrier);
  // Nothing more can arrive on the wire.
  void wire_broke(Symptom symptom);
  // The server's session is over, but the requests under way still get their own answers.
  void retire();

 private:
  struct Question {
    Deadline* deadline;
    std::int64_t call_id;  // 0: none
    bool withdrawn = false;
  };

  // connection.cpp
  std::shared_ptr<void> stop_on_close(Deadline& deadline);
  static transport::Task<> send_post(std::shared_ptr<Connection> self, std::string text);
  static transport::Task<> finish_closing(std::shared_ptr<Connection> self);
  void abandon(const Call& call);
  void watch_idleness();
  void stop_serving();
  void close_if_retired();

  // connection_receiving.cpp
  void take(const json::Document& document, json::Value envelope, Call* carrier);
  struct Parsed;
  static Parsed parse(std::string text, ServerState& server);
  static transport::Task<> work_off_queue(std::shared_ptr<Connection> self);
  void take_parsed(Parsed parsed, Call* carrier);
  void take_malformed(json::ParseError error, Call* carrier);
  [[nodiscard]] Symptom too_large() const;
  void take_response(const mcp::Message& message, Call* carrier);
  void take_notification(const mcp::Message& message, Call* carrier);
  void take_progress(const mcp::Message& message);
  void take_cancellation(json::Value id);
  void take_request(const mcp::Message& message, Call* carrier);
  static transport::Task<> relay_question(std::shared_ptr<Connection> self, mcp::Message message,
                                          std::shared_ptr<Peer> peer, std::int64_t call_id);
  [[nodiscard]] Call* find(std::optional<std::int64_t> id) const;
  [[nodiscard]] Call* likely_origin(Call* carrier) const;
  [[nodiscard]] std::shared_ptr<Peer> peer_of(const Call* call) const;

  // connection_strays.cpp
  void take_unreadable(const Skimmed& found, Symptom symptom, Call* carrier);
  void take_noise(std::string_view line);
  void take_unmatched(const mcp::Message& response, Call* carrier);
  void take_stray(Symptom symptom);
  void place_strays();
  [[nodiscard]] std::vector<Call*> awaited() const;
  [[nodiscard]] bool was_issued(std::optional<std::int64_t> id) const { return id > 0 && id <= last_id_; }

  std::shared_ptr<ServerState> server_;
  std::shared_ptr<LinkState> link_;
  std::shared_ptr<Seat> seat_;
  std::unique_ptr<Wire> wire_;
  std::shared_ptr<const Greeting> greeting_;
  bool retired_ = false;
  std::optional<Symptom> closed_;
  transport::Timer idle_timer_;

  std::int64_t last_id_ = 0;
  std::map<std::int64_t, std::shared_ptr<Call>> calls_;
  std::size_t posts_ = 0;
  std::set<Deadline*> waiting_;
  std::map<std::string, Question, std::less<>> questions_;  // by the server's id, as canonical JSON
  // A task reports progress under its call's token after that call is answered.
  std::map<std::int64_t, std::string> task_tokens_;

  std::int64_t last_post_ = 0;      // the number of the last notification or response that was sent
  std::int64_t last_answered_ = 0;  // the highest id that got a reply
  std::size_t strays_ = 0;          // replies that named no request, and have not been placed yet
  Symptom last_stray_;
  ScatteredMessage scattered_;

  struct Queued {
    std::string text;
    transport::ByteBudget::Lease lease;
  };
  std::deque<Queued> queued_;        // the first is being parsed
  std::optional<Symptom> breakage_;  // of the wire, which takes effect once the queue is empty
};

}  // namespace mcpgate::upstream
