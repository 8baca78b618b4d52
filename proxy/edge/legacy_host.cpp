#include "proxy/edge/legacy_host.hpp"

#include <charconv>
#include <random>

#include "mcp/translate.hpp"

namespace mcpgate::edge {
namespace {

using transport::Task;

constexpr std::size_t finished_streams_kept = 32;

std::string error_object(std::string_view message) {
  return std::string(mcp::Reply::error(mcp::code::internal_error, message).body.raw());
}

std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t number = 0;
  if (text.empty() || std::from_chars(text.begin(), text.end(), number).ptr != text.end()) return {};
  return number;
}

}  // namespace

LegacyHost::Terms LegacyHost::Terms::from_json(std::string text) {
  const json::Document saved = json::Document::trusted(std::move(text));
  return {.secret = std::string(saved["secret"].string()),
          .only_server = std::string(saved["only_server"].string()),
          .profile = {.revision = mcp::parse_revision(saved["revision"].string()).value_or(mcp::latest_legacy),
                      .capabilities = std::string(saved["capabilities"].string()),
                      .client_info = std::string(saved["client_info"].string())},
          .offered_capabilities = std::string(saved["offered"].string())};
}

std::string LegacyHost::Terms::json() const {
  json::Object saved;
  saved.string("secret", secret).string("only_server", only_server).string("revision", name_of(profile.revision));
  saved.string("capabilities", profile.capabilities).string("client_info", profile.client_info);
  return saved.string("offered", offered_capabilities).take();
}

std::string LegacyHost::add(const Arrival& arrival, Terms terms, bool served_before) {
  // The host may still bring the numbers of an earlier replica's streams and questions. These fit in 32 bits.
  constexpr std::uint64_t widest_start = 1'000'000'000;
  const std::uint64_t numbered_after = served_before ? std::random_device()() % widest_start : 0;
  std::string token = arrival.session->handle + '.' + terms.secret;
  if (!arrival.session->live->closed)
    arrival.session->live->hosts[token] = std::make_shared<LegacyHost>(arrival, std::move(terms), numbered_after);
  return token;
}

LegacyHost::LegacyHost(const Arrival& arrival, Terms terms, std::uint64_t numbered_after)
    : Host(arrival.parts.hosts, arrival.session, std::move(terms.profile)),
      edge_(arrival.parts),
      only_server_(std::move(terms.only_server)),
      offered_capabilities_(json::Document::trusted(std::move(terms.offered_capabilities))),
      numbered_after_(numbered_after) {}

std::shared_ptr<ReplyStream> LegacyHost::reply_stream(std::shared_ptr<transport::Exchange> exchange) {
  std::shared_ptr<ReplyStream> stream = ReplyStream::create(std::move(exchange));
  // It can only open while one of its requests runs, and each of those keeps this client.
  stream->on_open = [this](ReplyStream& opened) { return register_stream(opened); };
  return stream;
}

ReplyStream::Resumption LegacyHost::register_stream(ReplyStream& stream) {
  if (streams_.size() >= prune_at_) {
    std::size_t finished = 0;
    for (auto entry = streams_.end(); entry != streams_.begin();) {
      --entry;
      if (entry->second->finished() && ++finished > finished_streams_kept) entry = streams_.erase(entry);
    }
    prune_at_ = (streams_.size() * 3 / 2) + finished_streams_kept;
  }
  streams_[++last_stream_] = stream.shared_from_this();
  return {std::to_string(last_stream_), revision() >= mcp::Revision::v2025_11_25, &edge_.methods.budget};
}

ReplyStream& LegacyHost::unprompted() {
  if (!unprompted_) {
    unprompted_ = reply_stream(nullptr);
    unprompted_->on_gone = [this] { listening_.reset(); };
    unprompted_->open();
  }
  return *unprompted_;
}

void LegacyHost::listen(const std::shared_ptr<transport::Exchange>& exchange) {
  const std::string_view last_event = exchange->head().headers["last-event-id"];
  const std::size_t dot = std::min(last_event.find('.'), last_event.size());
  const auto stream_number = number_in(last_event.substr(0, dot));
  const auto resumed = streams_.find(stream_number.value_or(0));
  if (stream_number > numbered_after_ && stream_number <= last_stream_ && resumed == streams_.end()) {
    exchange->respond(204, {}, {});
    return;
  }
  const bool resumes = resumed != streams_.end();
  ReplyStream& stream = resumes ? *resumed->second : unprompted();
  stream.attach(exchange, resumes ? number_in(last_event.substr(std::min(dot + 1, last_event.size()))) : std::nullopt);
  if (&stream != unprompted_.get()) return;
  listening_.emplace(session(), &sessions::Session::streams);
  drain_watch_ = edge_.path().drain.on_begin([this] { unprompted_->detach(); }, exchange->head().relayed_by);
}

void LegacyHost::notify_host(std::string_view server, std::string_view method, std::string_view params) {
  if (closed_) return;
  // The gateway's own list changes go only to a host that is listening and was told to expect them.
  if (server.empty()) {
    const std::string_view list = method.substr(method.find('/') + 1, method.rfind('/') - method.find('/') - 1);
    if (!listening_ || !offered_capabilities_[list]["listChanged"].is_true()) return;
  }
  unprompted().send(mcp::notification_text(method, params));
}

Task<sessions::Answers> LegacyHost::ask_host(json::Value questions, transport::Cancellation& withdrawn) {
  return ask(questions, withdrawn, nullptr);
}

Task<sessions::Answers> LegacyHost::ask(json::Value questions, transport::Cancellation& withdrawn,
                                        std::shared_ptr<ReplyStream> stream) {
  // A round with no question is a server's way to say "not yet".
  if (questions.size() == 0) co_await transport::sleep_for(std::chrono::milliseconds(250));
  const auto send = [&](const std::string& message) {
    return !closed_ && ((stream && stream->send(message)) || unprompted().send(message));
  };
  Round round;
  for (const auto [key, question] : questions.members()) {
    const std::string id = std::to_string(++last_question_);
    if (!send(mcp::request_text(id, question["method"].string(), mcp::legacy_question(question, id))))
      round.error = error_object("The caller cannot be reached.");
    round.open.emplace(id, key);
    rounds_[id] = &round;
  }
  withdrawn.set_handler([&] { round.wakeup.notify(); });
  while (!round.open.empty() && round.error.empty() && !withdrawn.requested() && !closed_) co_await round.wakeup.wait();
  withdrawn.clear_handler();

  for (const auto& [id, key] : round.open) {
    rounds_.erase(id);
    send(mcp::notification_text("notifications/cancelled", json::Object().raw("requestId", id).take()));
  }
  if (round.error.empty() && !round.open.empty())
    round.error = error_object("The request was withdrawn before the caller answered.");
  if (!round.error.empty()) co_return std::unexpected(round.error);
  co_return round.answers.take();
}

void LegacyHost::take_response(const mcp::Message& response) {
  const auto waiting = rounds_.find(response.id.raw());
  if (waiting == rounds_.end()) return;
  Round& round = *waiting->second;
  const std::string key = round.open.extract(waiting->first).mapped();
  rounds_.erase(waiting);
  if (response.error) {
    round.error = response.error.raw();
  } else {
    round.answers.raw(key, response.result.raw());
  }
  round.wakeup.notify();
}

void LegacyHost::close() {
  closed_ = true;
  if (unprompted_) unprompted_->finish({});
  listening_.reset();
  drain_watch_ = nullptr;
  streams_.clear();
  for (const auto& [id, round] : rounds_) round->wakeup.notify();
  // Nobody is left to wait: a hold ends and its ask stays open, while a running call runs on.
  for (const auto& [id, request] : running) request->depart(false);
  Host::close();
}

}  // namespace mcpgate::edge
