#pragma once

#include <fmt/format.h>

#include <map>
#include <random>
#include <string>

#include "proxy/store/event.hpp"

namespace mcpgate::test {

// A seeded log of overlapping calls, event by event. Most are allowed and end soon; some asks take many blocks.
class CallLog {
 public:
  struct Call {
    store::Seq seq = 0;
    store::Facets facets;
    std::string group;
    std::string rule;
    std::string path;
    std::string approver;
    std::string collected_in;
    std::string status;  // so far
  };

  // One call in `ask_every` asks, and one in ten times as many ends in each rare way.
  CallLog(unsigned seed, unsigned ask_every) : random_(seed), ask_every_(ask_every) {}

  store::NewEvent event_at(store::Seq seq) {
    const auto due = due_.begin();
    if (due == due_.end() || due->first > seq) return use(seq);
    const Later later = due_.extract(due).mapped();
    Call& call = calls[later.use];
    store::NewEvent event = follow(call, later, seq);
    if (!keeps_calls && later.step == Step::result) calls.erase(later.use);
    return event;
  }

  std::map<store::Seq, Call> calls;
  bool keeps_calls = true;

 private:
  enum class Step : std::uint8_t { answer, dispatch, result };
  struct Later {
    store::Seq use = 0;
    Step step = Step::result;
    store::Seq closes = 0;
  };

  unsigned below(unsigned count) { return random_() % count; }
  bool rarely() { return below(10 * ask_every_) == 0; }
  void plan(store::Seq now, unsigned within, Later later) { due_.emplace(now + 1 + below(within), later); }

  store::NewEvent use(store::Seq seq) {
    const unsigned caller = below(50);
    const unsigned tool = below(200);
    const bool denied = rarely();
    const bool asks = !denied && below(ask_every_) == 0;
    Call& call = calls[seq] = {
        .seq = seq,
        .facets = {fmt::format("sesn_{:012}x{:011}", seq / 10'000, caller), fmt::format("user{}", caller),
                   fmt::format("server{}", tool % 10), fmt::format("tool{}", tool), asks ? "ask" : "allow"},
        .group = fmt::format("team{}", caller % 7),
        .rule = denied || (asks && below(2) == 0) ? fmt::format("rule{}", below(5)) : "",
        .path = fmt::format("/srv/{}/file{}.txt", below(20), seq / 3),
        .status = asks ? "waiting" : "running"};
    if (denied) std::tie(call.facets.decision, call.status) = std::tuple("deny", "denied");
    asks ? plan(seq, 6000, {seq, Step::answer}) : plan(seq, 60, {seq, Step::result, seq});
    const std::string reason =
        call.rule.empty() ? "" : fmt::format(R"(,"reason":{{"code":"rule","rule":"{}"}})", call.rule);
    return {
        .type = "agent.mcp_tool_use",
        .facets = call.facets,
        .fields =
            fmt::format(R"({{"mcp_server_name":"{}","name":"{}","input":{{"path":"{}","lines":{},"text":"{:x<80}"}},)"
                        R"("evaluated_permission":"{}","evaluation":{{"type":"always_allow"}}}})",
                        call.facets.server, call.facets.tool, call.path, seq % 100, "", call.facets.decision),
        .details = fmt::format(
            R"({{"credential":"ci","address":"127.0.0.1","agent":"Ops","policy_digest":"{:064}","groups":["{}"]{}}})",
            0, call.group, reason),
        .nonce = std::string(nonce),
        .opens = !asks};
  }

  store::NewEvent follow(Call& call, const Later& later, store::Seq seq) {
    const std::string id = store::EventId{call.seq, std::string(nonce)}.text();
    store::NewEvent event{.facets = call.facets, .closes = later.closes};
    event.facets.decision.clear();
    if (later.step == Step::answer) {
      const bool allows = below(10) != 0;
      event.facets.principal = call.approver = fmt::format("approver{}", below(3));
      call.status = allows ? "approved" : "rejected";
      plan(seq, allows ? 3000 : 1, {call.seq, allows && below(10) != 0 ? Step::dispatch : Step::result});
      event.type = "user.tool_confirmation";
      event.fields = fmt::format(R"({{"tool_use_id":"{}","result":"{}"}})", id, allows ? "allow" : "deny");
      event.details = R"({"credential":"approver"})";
    } else if (later.step == Step::dispatch) {
      if (below(4) == 0) event.facets.session_id = call.collected_in = "sesn_later";
      call.status = "running";
      plan(seq, 60, {call.seq, Step::result, seq});
      event.type = "gateway.dispatched";
      event.details = fmt::format(R"({{"tool_use_id":"{}"}})", id);
      event.opens = true;
    } else {
      end(call);
      event.type = "agent.mcp_tool_result";
      event.facets.outcome = call.facets.outcome;
      event.fields =
          fmt::format(R"({{"mcp_tool_use_id":"{}","content":[{{"type":"text","text":"{:y<80}"}}]}})", id, "");
      event.details = fmt::format(R"({{"outcome":"{}","result_sha256":"{:064}"}})", call.facets.outcome, 0);
    }
    return event;
  }

  void end(Call& call) {
    if (call.status == "approved") call.status = "not_run";
    call.facets.outcome = "not_run";
    if (call.status != "running") return;
    call.status = rarely() ? "tool_error" : "completed";
    if (rarely()) call.status = "unknown";
    call.facets.outcome = call.status;
  }

  static constexpr std::string_view nonce = "000000000000000";
  std::mt19937 random_;
  unsigned ask_every_;
  std::multimap<store::Seq, Later> due_;
};

}  // namespace mcpgate::test
