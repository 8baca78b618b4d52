#include "proxy/edge/reply_stream.hpp"

#include "transport/sse.hpp"

namespace mcpgate::edge {
namespace {

using namespace std::chrono_literals;

// Hosts give up on a reply whose headers do not come, and proxies on one that is silent.
constexpr auto stream_after = 2s;
constexpr auto keep_alive_interval = 10s;
constexpr auto resumable_for = 5min;
constexpr std::size_t backlog_limit = std::size_t{4} << 20U;
constexpr std::size_t history_limit = std::size_t{256} << 10U;

void start_stream(transport::Exchange& exchange) {
  exchange.start_stream(200, transport::sse_media_type, {{"cache-control", "no-cache"}, {"x-accel-buffering", "no"}});
}

}  // namespace

std::shared_ptr<ReplyStream> ReplyStream::create(std::shared_ptr<transport::Exchange> exchange) {
  auto stream = std::make_shared<ReplyStream>();
  if (!exchange) return stream;
  const std::string_view accept = exchange->head().headers["accept"];
  stream->accepts_stream_ = accept.empty() || accept.contains(transport::sse_media_type) || accept.contains("*/*");
  stream->prefers_stream_ = accept.starts_with(transport::sse_media_type);
  stream->exchange_ = std::move(exchange);
  stream->watch_exchange();
  stream->timer_.start(stream_after, [waiting = stream.get()] { waiting->open(); });
  return stream;
}

void ReplyStream::watch_exchange() {
  exchange_->on_peer_gone([weak = weak_from_this(), watched = exchange_.get()] {
    const std::shared_ptr<ReplyStream> self = weak.lock();
    if (!self || self->exchange_.get() != watched) return;
    self->exchange_ = nullptr;
    if (self->on_gone) self->on_gone();
  });
}

bool ReplyStream::open() {
  if (open_ || finished_ || !accepts_stream_) return open_;
  open_ = true;
  if (on_open) resumption_ = on_open(*this);
  if (resumption_.budget != nullptr) history_lease_ = transport::ByteBudget::Lease(*resumption_.budget);
  if (!exchange_) return true;
  start_stream(*exchange_);
  if (resumption_.primed) exchange_->write("id: " + resumption_.stream_id + ".0\nretry: 1000\ndata: \n\n");
  keep_alive();
  return true;
}

void ReplyStream::keep_alive() {
  timer_.start(keep_alive_interval, [this] {
    if (!exchange_) return;
    if (exchange_->backlog() == 0) exchange_->write(std::string(transport::sse_keep_alive));
    keep_alive();
  });
}

bool ReplyStream::send(std::string_view message) {
  if (finished_ || !open() || (exchange_ && exchange_->backlog() > backlog_limit)) return false;
  emit(message);
  return true;
}

void ReplyStream::send_answer(std::string_view message) { emit(message); }

void ReplyStream::emit(std::string_view message) {
  const bool resumable = !resumption_.stream_id.empty();
  ++last_number_;
  std::string frame = transport::sse_frame(
      "message", resumable ? resumption_.stream_id + '.' + std::to_string(last_number_) : "", message);
  const bool written = connected();
  if (written) last_written_ = last_number_;
  // A large event is kept only if it is known not to have gone out.
  if (resumable && (!written || frame.size() <= history_limit)) remember(frame);
  if (written) exchange_->write(std::move(frame));
}

void ReplyStream::remember(std::string frame) {
  if (history_bytes_ > history_limit) {
    auto kept = history_.begin();
    for (; history_bytes_ > history_limit / 2; ++kept) history_bytes_ -= kept->text.size();
    history_.erase(history_.begin(), kept);
  }
  if (!history_lease_.resize(history_bytes_ + frame.size())) return;
  history_bytes_ += frame.size();
  history_.push_back({last_number_, std::move(frame)});
}

void ReplyStream::finish(std::string message, int status) {
  if (finished_) return;
  if (message.empty() || (prefers_stream_ && status == 200)) open();
  if (open_ && !message.empty()) emit(message);
  finished_ = true;
  if (exchange_ && !open_)
    std::exchange(exchange_, nullptr)->respond(message.empty() ? 202 : status, "application/json", std::move(message));
  detach();
  if (history_.empty()) return;
  timer_.start(resumable_for, [this] {
    history_.clear();
    history_lease_ = {};
  });
}

void ReplyStream::detach() {
  if (!finished_ || history_.empty()) timer_.cancel();
  if (exchange_) std::exchange(exchange_, nullptr)->end_stream();
}

bool ReplyStream::release(transport::Duration delay, transport::Callback when_back) {
  if (!connected() || !prefers_stream_ || !open() || !resumption_.primed) return false;
  exchange_->write("retry: " + std::to_string(delay / 1ms) + "\n\n");
  when_back_ = std::move(when_back);
  detach();
  return true;
}

void ReplyStream::attach(std::shared_ptr<transport::Exchange> exchange, std::optional<std::uint64_t> last_seen) {
  detach();
  const std::uint64_t after = last_seen.value_or(last_written_);
  if (finished_ && (history_.empty() || history_.back().number <= after)) {
    // How SSE tells a client not to come back.
    exchange->respond(204, {}, {});
    return;
  }
  exchange_ = std::move(exchange);
  start_stream(*exchange_);
  for (const Frame& frame : history_) {
    if (frame.number > after) exchange_->write(frame.text);
  }
  last_written_ = last_number_;
  if (finished_) {
    detach();
    return;
  }
  watch_exchange();
  keep_alive();
  if (transport::Callback back = std::exchange(when_back_, nullptr)) back();
}

}  // namespace mcpgate::edge
