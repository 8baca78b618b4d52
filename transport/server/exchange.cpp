#include "transport/server/connection.hpp"
#include "transport/server/reply_head.hpp"

namespace mcpgate::transport {
namespace {

class ServerExchange final : public Exchange {
 public:
  ServerExchange(std::weak_ptr<ServerConnection> connection, std::shared_ptr<ExchangeState> state)
      : connection_(std::move(connection)), state_(std::move(state)) {}

  ~ServerExchange() override {
    if (stage_ == Stage::unanswered) respond(500, "text/plain", "Internal Server Error\n", {});
    end_stream();
    complete();
  }

  [[nodiscard]] const RequestHead& head() const override { return state_->head; }

  void attribute(std::int64_t relay, std::string_view address) override {
    state_->head.relayed_by = relay;
    state_->head.remote_address = address;
  }

  Task<std::expected<std::string, BodyError>> read_body(std::size_t limit) override {
    return ServerConnection::read_body(connection_.lock(), state_, limit);
  }

  void add_to_reply(Headers headers) override { added_ = std::move(headers); }

  void respond(int status, std::string_view content_type, std::string body, Headers headers) override {
    if (stage_ != Stage::unanswered) return;
    headers.insert(headers.end(), added_.begin(), added_.end());
    const std::size_t size = body.size();
    on_connection(size, [status, head = begin_reply_head(status, content_type, headers),
                         body = std::move(body)](ServerConnection& connection) mutable {
      connection.begin_reply(status, std::move(head), body.size());
      connection.write(std::move(body));
      connection.end_reply();
    });
    complete();
  }

  void start_stream(int status, std::string_view content_type, Headers headers) override {
    if (stage_ != Stage::unanswered) return;
    stage_ = Stage::streaming;
    headers.insert(headers.end(), added_.begin(), added_.end());
    on_connection(
        0, [status, head = begin_reply_head(status, content_type, headers)](ServerConnection& connection) mutable {
          connection.begin_reply(status, std::move(head), std::nullopt);
        });
  }

  void write(std::string chunk) override {
    if (stage_ != Stage::streaming) return;
    const std::size_t size = chunk.size();
    on_connection(
        size, [chunk = std::move(chunk)](ServerConnection& connection) mutable { connection.write(std::move(chunk)); });
  }

  void end_stream() override {
    if (stage_ != Stage::streaming) return;
    on_connection(0, [](ServerConnection& connection) { connection.end_reply(); });
    complete();
  }

  [[nodiscard]] std::size_t backlog() const override {
    return peer_gone() ? 0 : state_->bytes_in_transit + state_->bytes_unsent;
  }

  Task<> drained() override {
    struct Awaiter : std::suspend_always {
      ServerExchange* exchange;
      void await_suspend(std::coroutine_handle<> waiting) const {
        // Whoever drops the token, for whatever reason, resumes the caller.
        std::shared_ptr<void> token(nullptr,
                                    [home = Loop::Handle(Loop::current()), waiting](void*) { home.post(waiting); });
        exchange->on_connection(0, [token](ServerConnection& connection) { connection.hold_until_drained(token); });
      }
    };
    if (backlog() > ServerConnection::small_backlog) co_await Awaiter{{}, this};
  }

  void abort() override {
    stage_ = Stage::complete;
    on_connection(0, [](ServerConnection& connection) { connection.drop(); });
    state_->report_peer_gone();
  }

  [[nodiscard]] bool peer_gone() const override { return state_->peer_gone(); }

  void on_peer_gone(Callback callback) override {
    if (stage_ != Stage::complete) state_->watch_peer(std::move(callback));
  }

  void prefer_loop(Loop& loop) override {
    on_connection(0, [index = loop.index()](ServerConnection& connection) { connection.prefer_loop(index); });
  }

 private:
  enum class Stage : std::uint8_t { unanswered, streaming, complete };

  // Last in its caller, since the watcher may own this exchange.
  void complete() {
    stage_ = Stage::complete;
    const Callback dropped = state_->stop_watching_peer();
  }

  // Runs the step on the connection's loop, after all earlier ones, if that still serves this exchange.
  template <typename Step>
  void on_connection(std::size_t bytes, Step step) {
    if (loop_.is_current() && state_->steps_in_transit == 0) return run(connection_, *state_, step);
    ++state_->steps_in_transit;
    state_->bytes_in_transit += bytes;
    loop_.post([connection = connection_, state = state_, bytes, step = std::move(step)]() mutable {
      run(connection, *state, step);
      state->bytes_in_transit -= bytes;
      --state->steps_in_transit;
    });
  }

  template <typename Step>
  static void run(const std::weak_ptr<ServerConnection>& weak, const ExchangeState& state, Step& step) {
    if (const auto connection = weak.lock(); connection && connection->serves(state)) step(*connection);
  }

  Loop::Handle loop_{Loop::current()};
  std::weak_ptr<ServerConnection> connection_;
  std::shared_ptr<ExchangeState> state_;
  Headers added_;
  Stage stage_ = Stage::unanswered;
};

}  // namespace

void ExchangeState::report_peer_gone() {
  const std::scoped_lock lock(mutex_);
  if (!peer_gone_.exchange(true) && watcher_) call_watcher_soon();
}

void ExchangeState::watch_peer(Callback callback) {
  const std::scoped_lock lock(mutex_);
  watcher_.swap(callback);
  watcher_loop_.emplace(Loop::current());
  if (peer_gone_) call_watcher_soon();
}

Callback ExchangeState::stop_watching_peer() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(watcher_, nullptr);
}

void ExchangeState::call_watcher_soon() {
  watcher_loop_->post([self = shared_from_this()] {
    std::unique_lock lock(self->mutex_);
    // A watcher set on another loop in the meantime gets a call of its own.
    Callback watcher = self->watcher_loop_->is_current() ? std::exchange(self->watcher_, nullptr) : nullptr;
    lock.unlock();
    if (watcher) watcher();
  });
}

std::shared_ptr<Exchange> make_exchange(std::weak_ptr<ServerConnection> connection,
                                        std::shared_ptr<ExchangeState> state) {
  return std::make_shared<ServerExchange>(std::move(connection), std::move(state));
}

}  // namespace mcpgate::transport
