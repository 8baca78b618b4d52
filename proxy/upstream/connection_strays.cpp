// What a connection does with a reply that it cannot read or cannot match to a request. Such a reply must not leave
// its request waiting, and must not fail another one that the server is still going to answer.
#include <algorithm>
#include <ranges>

#include "proxy/upstream/connection.hpp"
#include "proxy/upstream/server_words.hpp"

namespace mcpgate::upstream {
namespace {

using namespace std::chrono_literals;

// The stray may be a log line, or come just before the real reply.
constexpr auto grace_when_sure = 1s;
constexpr auto grace_when_unsure = 10s;
// A server that cannot read a request says so at once.
constexpr auto prompt_answer = 1s;

}  // namespace

void Connection::take_unreadable(const Skimmed& found, Symptom symptom, Call* carrier) {
  if (found.has_method && !found.has_outcome) {
    const std::string id = found.id ? std::to_string(*found.id) : found.quoted_id;
    if (id.empty() || !found.has_version || modern()) return;
    return post(
        mcp::response_text(id, mcp::Reply::error(mcp::code::invalid_request, "The gateway cannot read this request")));
  }
  const bool is_too_large = symptom.cause == Cause::too_large;
  if (carrier != nullptr) {
    // Anything else is a stream's keep-alive, or a page that the wire will tell by its status.
    const bool is_reply = carrier->status < 300 && (found.has_version || found.has_outcome);
    if (is_reply || is_too_large) carrier->fail(std::move(symptom));
  } else if (Call* const call = find(found.id)) {
    if (found.has_version || found.has_outcome) call->fail(std::move(symptom));
  } else if (found.has_outcome && (found.has_version || is_too_large) && !was_issued(found.id)) {
    take_stray(std::move(symptom));
  }
}

void Connection::take_noise(std::string_view line) {
  // A secret that the cut splits would escape the mask, so the last word goes.
  constexpr std::size_t logged = 1024;
  server_->log("output", line.size() <= logged ? line : line.substr(0, line.find_last_of(" \t", logged) + 1));
  const Skimmed found = scattered_.add(line);
  Call* const call = found.has_version && found.has_outcome ? find(found.id) : nullptr;
  if (call != nullptr)
    call->fail_unless_answered(grace_when_sure, {"sent a reply that does not stand alone on one line of its output"});
}

void Connection::take_unmatched(const mcp::Message& response, Call* carrier) {
  Symptom symptom{response.error ? "answered with an error that names no request: " +
                                       server_->excerpt(words_in(response.envelope.raw()))
                                 : "answered with an id that no request has: " + server_->excerpt(response.id.raw())};
  if (carrier != nullptr) return carrier->fail_unless_answered(grace_when_sure, std::move(symptom));
  // Some servers answer notifications too, mostly with "method not found".
  if (!response.error || last_post_ <= last_answered_) return take_stray(std::move(symptom));
  last_post_ = 0;
  if (response.error["code"].integer() == mcp::code::method_not_found) return;
  for (Call* const call : awaited()) call->fail_unless_answered(grace_when_unsure, symptom);
}

std::vector<Call*> Connection::awaited() const {
  std::vector<Call*> calls;
  for (const auto& call : calls_ | std::views::values) {
    if (call->awaits_reply && !call->settled() && call->method != listen_method) calls.push_back(call.get());
  }
  return calls;
}

// Every request that is waiting becomes a suspect. Those that are then answered drop out, which leaves the one that
// the stray was for. If that takes too long, the likeliest fail.
void Connection::take_stray(Symptom symptom) {
  const std::vector<Call*> suspects = awaited();
  if (suspects.empty()) return;
  const auto is_recent = [now = transport::Clock::now()](const Call* call) { return now - call->sent < prompt_answer; };
  for (Call* const call : suspects) {
    call->suspected = true;
    if (is_recent(call) || !is_recent(suspects.back())) call->fail_unless_answered(grace_when_unsure, symptom);
  }
  ++strays_;
  last_stray_ = std::move(symptom);
  place_strays();
}

void Connection::place_strays() {
  std::vector<Call*> suspects = awaited();
  std::erase_if(suspects, [](const Call* call) { return !call->suspected; });
  strays_ = std::min(strays_, suspects.size());
  for (Call* const call : suspects) {
    if (strays_ == 0) call->clear_suspicion();
    if (strays_ == suspects.size()) call->fail_unless_answered(grace_when_sure, last_stray_);
  }
}

}  // namespace mcpgate::upstream
