#include "transport/server/connection.hpp"

#include <fmt/format.h>

#include "transport/server/reply_head.hpp"

namespace mcpgate::transport {
namespace {

using namespace std::chrono_literals;
using Result = HttpParser::Result;

// Lets a request that is on the wire when draining begins still arrive.
constexpr Duration drain_grace = 100ms;
// Closing with input unread would reset the connection, and the peer might lose the reply.
constexpr Duration linger_time = 5s;
constexpr std::uint64_t largest_discarded_body = 256ULL * 1024 * 1024;
constexpr std::size_t body_step = 16 * 1024;
constexpr std::size_t usual_head = 4 * 1024;
constexpr std::size_t far_behind = 1024 * 1024;

// The path and query. The absolute form must agree with Host, which is what callers check.
std::optional<std::string_view> origin_form(std::string_view target, const ReceivedHeaders& headers) {
  if (target.starts_with('/')) return target;
  if (!target.starts_with("http://") && !target.starts_with("https://")) return std::nullopt;
  target.remove_prefix(target.find('/') + 2);
  const std::size_t path = target.find('/');
  if (!equal_ignoring_case(target.substr(0, path), headers["Host"])) return std::nullopt;
  return path == std::string_view::npos ? "/" : target.substr(path);
}

}  // namespace

void ServerConnection::serve(std::shared_ptr<Site> site, std::size_t loop_index, AcceptedSocket socket) {
  const auto shard = site->shards[loop_index].lock();
  if (!shard) return;
  shard->loop.post([site = std::move(site), loop_index, socket = std::move(socket)]() mutable {
    const auto home = site->shards[loop_index].lock();
    if (!home || site->closed) return;
    const auto connection = std::make_shared<ServerConnection>(site, loop_index);
    connection->remote_address_ = std::move(socket.remote_address);
    connection->ticket_ = std::move(socket.ticket);
    auto tls = socket.tls ? TlsSession::accept(socket.tls, socket.fd.get()) : nullptr;
    connection->open(std::move(socket.fd), std::move(tls));
    home->connections.insert(connection);
    connection->await_request(site->timeouts.idle);
    connection->keep_reading();
  });
}

ServerConnection::ServerConnection(std::shared_ptr<Site> site, std::size_t loop_index)
    : site_(std::move(site)),
      loop_index_(loop_index),
      reply_lease_(site_->budget),
      input_lease_(site_->unclaimed_input) {}

// With an exchange only when the loop is destroyed. Its watcher may own it, and would never be freed.
ServerConnection::~ServerConnection() {
  if (exchange_) exchange_->stop_watching_peer();
}

void ServerConnection::drain() {
  if (phase_ == Phase::idle) await_request(drain_grace);
}

void ServerConnection::shed() {
  const bool awaits_peer = phase_ != Phase::serving && backlog() == 0;
  if (std::exchange(to_be_shed_, awaits_peer) && awaits_peer) drop();
}

void ServerConnection::drop() {
  const auto self = std::static_pointer_cast<ServerConnection>(shared_from_this());
  close();
  read_timer_.cancel();
  stall_timer_.cancel();
  note_backlog();
  wake_body_reader();
  if (const auto exchange = std::exchange(exchange_, nullptr)) exchange->report_peer_gone();
  ticket_.reset();
  input_lease_.force(0);
  if (const auto shard = site_->shards[loop_index_].lock()) shard->connections.erase(self);
}

void ServerConnection::drop_after(Duration delay) {
  read_timer_.start(delay, [self = shared_from_this(), this] { drop(); });
}

void ServerConnection::await_request(Duration patience) {
  phase_ = Phase::idle;
  if (site_->draining) patience = drain_grace;
  read_timer_.start(patience, [self = shared_from_this(), this] {
    if (has_news()) read_now();
    if (phase_ == Phase::idle) drop();
  });
}

void ServerConnection::on_input() {
  if (phase_ == Phase::lingering) input() = {};
  if (phase_ == Phase::idle || phase_ == Phase::reading_head) {
    read_head();
  } else if (phase_ == Phase::replied) {
    finish_request();
  } else if (body_reader_) {
    std::exchange(body_reader_, {}).resume();
  }
  bound_unclaimed_input();
  // A peer that only stopped sending still gets a reply that is complete already.
  if (input_ended() && is_open() && (phase_ != Phase::replied || !error().empty())) drop();
}

void ServerConnection::bound_unclaimed_input() {
  const bool counts = phase_ != Phase::serving && input().size() > usual_head;
  input_lease_.force(counts ? input().size() : 0);
  if (counts && site_->unclaimed_input.used() > site_->unclaimed_input.limit()) drop();
}

void ServerConnection::on_output(bool progressed) {
  if (output_failed()) return drop();
  note_backlog();
  if (backlog() == 0) {
    if (std::exchange(stalled_, false)) stall_timer_.cancel();
  } else if (!std::exchange(stalled_, true) || progressed) {
    stall_timer_.start(site_->timeouts.write_stall, [self = shared_from_this(), this] { drop(); });
  }
  if (phase_ == Phase::replied) finish_request();
}

void ServerConnection::read_head() {
  if (input().empty()) return;
  if (site_->closed) return drop();
  auto exchange = std::make_shared<ExchangeState>();
  const Result result = parser_->read_head(input(), exchange->message, false);
  if (result == Result::needs_more) {
    if (!input().empty() && std::exchange(phase_, Phase::reading_head) == Phase::idle) drop_after(site_->timeouts.head);
    return;
  }
  read_timer_.cancel();
  phase_ = Phase::serving;
  request_ = {};
  to_be_shed_ = false;
  input_lease_.force(0);
  if (result == Result::too_large) return refuse(431);
  if (result == Result::malformed || !describe_request(*exchange)) return refuse(400);
  exchange_ = exchange;
  spawn(site_->handler(
      make_exchange(std::static_pointer_cast<ServerConnection>(shared_from_this()), std::move(exchange))));
}

bool ServerConnection::describe_request(ExchangeState& exchange) {
  MessageHead& message = exchange.message;
  const auto target = origin_form(message.target, message.headers);
  if (!target) return false;
  const std::size_t question = target->find('?');
  request_.awaits_continue = !message.is_http_1_0 && !parser_->message_complete() &&
                             equal_ignoring_case(message.headers["Expect"], "100-continue");
  request_.close_after = !message.keep_alive;
  exchange.remote_address = remote_address_;
  exchange.body_lease = ByteBudget::Lease(site_->budget);
  exchange.head = {.method = message.method,
                   .path = target->substr(0, question),
                   .query = question == std::string_view::npos ? "" : target->substr(question + 1),
                   .headers = std::move(message.headers),
                   .remote_address = exchange.remote_address};
  return true;
}

void ServerConnection::refuse(int status) {
  if (site_->on_refused_head) site_->on_refused_head(status, remote_address_);
  request_.body_broken = request_.close_after = true;
  const std::string text = std::string(reason_phrase(status)) + "\n";
  send(begin_reply_head(status, "text/plain", {}));
  send(fmt::format("Content-Length: {}\r\nConnection: close\r\n\r\n{}", text.size(), text));
  end_reply();
}

Task<std::expected<std::string, BodyError>> ServerConnection::read_body(std::shared_ptr<ServerConnection> self,
                                                                        std::shared_ptr<ExchangeState> exchange,
                                                                        std::size_t limit) {
  struct MoreInput : std::suspend_always {
    ServerConnection* connection;
    void await_suspend(std::coroutine_handle<> waiting) const { connection->body_reader_ = waiting; }
  };
  const std::uint64_t announced = exchange->message.content_length.value_or(0);
  if (announced > limit) co_return std::unexpected(BodyError::too_large);
  if (!exchange->body_lease.resize_within_limit(announced)) co_return std::unexpected(BodyError::over_budget);
  std::string body;
  body.reserve(announced);
  for (std::size_t next_step = 0; self && self->serves(*exchange) && self->phase_ == Phase::serving;) {
    const std::optional<BodyError> error = self->take_body(body, *exchange, limit);
    if (error || self->parser_->message_complete()) {
      self->read_timer_.cancel();
      if (!error) co_return body;
      exchange->body_lease.force(0);
      co_return std::unexpected(*error);
    }
    if (std::exchange(self->request_.awaits_continue, false)) self->send("HTTP/1.1 100 Continue\r\n\r\n");
    if (body.size() >= next_step) {
      next_step = body.size() + body_step;
      self->drop_after(self->site_->timeouts.body);
    }
    co_await MoreInput{{}, self.get()};
  }
  co_return std::unexpected(BodyError::broken);
}

std::optional<BodyError> ServerConnection::take_body(std::string& body, ExchangeState& exchange, std::size_t limit) {
  request_.body_broken = request_.body_broken || parser_->read_body(input(), &body) == Result::malformed;
  keep_reading();
  if (request_.body_broken) return BodyError::broken;
  if (body.size() > limit) return BodyError::too_large;
  if (!exchange.message.content_length && !exchange.body_lease.resize_within_limit(body.size()))
    return BodyError::over_budget;
  return std::nullopt;
}

void ServerConnection::wake_body_reader() {
  if (body_reader_) Loop::current().post(std::exchange(body_reader_, {}));
}

void ServerConnection::begin_reply(int status, std::string head, std::optional<std::size_t> length) {
  const MessageHead& request = exchange_->message;
  // Whether a peer that was never told to continue sends its body is unknown, and so is where the next request starts.
  const bool body_in_the_way = !parser_->message_complete() && (std::exchange(request_.awaits_continue, false) ||
                                                                request.content_length > largest_discarded_body);
  request_.close_after |= body_in_the_way || request_.body_broken || site_->draining;
  if (status == 204 || status == 304) {
    request_.framing = Framing::no_body;
  } else if (length) {
    head.append("Content-Length: ").append(std::to_string(*length)).append("\r\n");
  } else if (request.is_http_1_0) {
    request_.close_after = true;
  } else {
    head += "Transfer-Encoding: chunked\r\n";
    request_.framing = Framing::chunked;
  }
  if (request.method == "HEAD") request_.framing = Framing::no_body;
  if (request_.close_after) head += "Connection: close\r\n";
  if (!request_.close_after && request.is_http_1_0) head += "Connection: keep-alive\r\n";
  head += "\r\n";
  send(std::move(head));
}

void ServerConnection::write(std::string bytes) {
  if (bytes.empty() || request_.framing == Framing::no_body) return;
  if (stalled_ && backlog() > far_behind && !reply_lease_.resize(backlog() + bytes.size())) return drop();
  const bool chunked = request_.framing == Framing::chunked;
  if (chunked) send(fmt::format("{:x}\r\n", bytes.size()));
  send(std::move(bytes));
  if (chunked) send("\r\n");
  note_backlog();
}

void ServerConnection::end_reply() {
  if (!is_open()) return;
  phase_ = Phase::replied;
  wake_body_reader();
  // Even an empty piece leads to on_output(), which goes on from here.
  send(request_.framing == Framing::chunked ? "0\r\n\r\n" : "");
  if (request_.body_broken || parser_->message_complete()) return;
  drop_after(site_->timeouts.body);
  // A peer may send its whole body before it reads, so discarding cannot wait for the reply to leave.
  request_.body_broken = parser_->read_body(input(), nullptr) == Result::malformed;
  if (parser_->message_complete()) read_timer_.cancel();
  keep_reading();
}

void ServerConnection::hold_until_drained(std::shared_ptr<void> token) {
  if (backlog() > small_backlog) drain_tokens_.push_back(std::move(token));
}

void ServerConnection::note_backlog() {
  if (exchange_) exchange_->bytes_unsent.store(backlog(), std::memory_order_release);
  reply_lease_.force(backlog() > small_backlog ? backlog() : 0);
  if (backlog() <= small_backlog) drain_tokens_.clear();
}

void ServerConnection::finish_request() {
  request_.body_broken = request_.body_broken || parser_->read_body(input(), nullptr) == Result::malformed;
  if (request_.body_broken) input() = {};
  keep_reading();
  if (backlog() > 0) return;
  exchange_.reset();
  const bool body_read = !request_.body_broken && parser_->message_complete();
  if (request_.close_after || request_.body_broken) return body_read && input().empty() ? drop() : linger();
  if (body_read) {
    if (move_if_preferred()) return;
    await_request(site_->timeouts.idle);
    read_head();
    keep_reading();
  }
  if (input_ended() && (!body_read || phase_ != Phase::replied)) drop();
}

void ServerConnection::linger() {
  if (input_ended()) return drop();
  phase_ = Phase::lingering;
  input() = {};
  end_output();
  drop_after(linger_time);
  keep_reading();
}

// Only after two requests in a row, so that a connection shared by sessions on several loops does not keep moving.
bool ServerConnection::move_if_preferred() {
  const std::size_t target = request_.preferred_loop.value_or(loop_index_);
  if (std::exchange(last_preferred_loop_, target) != target || target == loop_index_) return false;
  if (target >= site_->shards.size() || has_tls() || !input().empty() || input_ended()) return false;
  serve(site_, target, {.fd = release(), .remote_address = remote_address_, .ticket = std::move(ticket_)});
  drop();
  return true;
}

}  // namespace mcpgate::transport
