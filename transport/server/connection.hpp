#pragma once

#include "transport/channel.hpp"
#include "transport/server/exchange_state.hpp"
#include "transport/server/site.hpp"

namespace mcpgate::transport {

// One caller's connection. It serves one request at a time: the next head is read only when the reply has left
// and the body has been read or discarded.
class ServerConnection final : public Channel {
 public:
  static constexpr std::size_t small_backlog = 64 * 1024;

  // From any thread.
  static void serve(std::shared_ptr<Site> site, std::size_t loop_index, AcceptedSocket socket);
  ServerConnection(std::shared_ptr<Site> site, std::size_t loop_index);
  ~ServerConnection() override;

  void drain();
  // For want of descriptors. Drops the connection if it has waited for its peer since the last call.
  void shed();
  void drop();

  // The rest is for the exchange that is being served.
  [[nodiscard]] bool serves(const ExchangeState& exchange) const { return exchange_.get() == &exchange; }
  static Task<std::expected<std::string, BodyError>> read_body(std::shared_ptr<ServerConnection> self,
                                                               std::shared_ptr<ExchangeState> exchange,
                                                               std::size_t limit);
  // With no length, the body is a stream.
  void begin_reply(int status, std::string head, std::optional<std::size_t> length);
  void write(std::string bytes);
  void end_reply();
  void hold_until_drained(std::shared_ptr<void> token);
  void prefer_loop(std::size_t index) { request_.preferred_loop = index; }

 private:
  enum class Phase : std::uint8_t { idle, reading_head, serving, replied, lingering };
  enum class Framing : std::uint8_t { plain, chunked, no_body };

  struct RequestHandling {
    bool awaits_continue = false;
    bool close_after = false;
    bool body_broken = false;
    Framing framing = Framing::plain;
    std::optional<std::size_t> preferred_loop;
  };

  void on_input() override;
  void on_output(bool progressed) override;

  void await_request(Duration patience);
  void read_head();
  bool describe_request(ExchangeState& exchange);
  void refuse(int status);
  std::optional<BodyError> take_body(std::string& body, ExchangeState& exchange, std::size_t limit);
  void wake_body_reader();
  void finish_request();
  void linger();
  bool move_if_preferred();
  void drop_after(Duration delay);
  void note_backlog();
  void bound_unclaimed_input();

  std::shared_ptr<Site> site_;
  std::size_t loop_index_;
  std::string remote_address_;
  std::shared_ptr<void> ticket_;
  std::unique_ptr<HttpParser> parser_ = HttpParser::for_requests();
  Phase phase_ = Phase::idle;
  RequestHandling request_;
  std::shared_ptr<ExchangeState> exchange_;
  std::coroutine_handle<> body_reader_;
  std::vector<std::shared_ptr<void>> drain_tokens_;
  std::optional<std::size_t> last_preferred_loop_;
  ByteBudget::Lease reply_lease_;
  ByteBudget::Lease input_lease_;
  Timer read_timer_;
  Timer stall_timer_;
  bool stalled_ = false;
  bool to_be_shed_ = false;
};

}  // namespace mcpgate::transport
