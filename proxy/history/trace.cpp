#include "proxy/history/trace.hpp"

#include <algorithm>
#include <ranges>

#include "proxy/store/search.hpp"

namespace mcpgate::history {
namespace {

using store::Seq;

// Looking for more names than this in a summary costs as much as reading the block.
constexpr std::size_t most_awaited_names = 256;

template <typename... Terms>
store::BlockSet events_with(store::Connection& connection, Seq block, std::size_t term, Terms... terms) {
  return store::events_with_any(connection, block, term, std::array{store::hash_term(terms)...});
}

void keep_distinct(std::vector<std::uint64_t>& hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
}

}  // namespace

Trace Trace::of(const store::Labels& use) {
  return {.use = use.seq,
          .session = std::string(use.terms[store::session_term]),
          .tool = std::string(use.terms[store::tool_term]),
          .decision = std::string(use.terms[store::decision_term]),
          .runs_in_host = use.terms[store::type_term] != "agent.mcp_tool_use"};
}

Status Trace::status() const {
  if (decision == "deny") return Status::denied;
  if (rejected) return Status::rejected;
  if (outcome == "completed") return Status::completed;
  if (outcome == "tool_error") return Status::tool_error;
  if (outcome == "not_run") return Status::not_run;
  if (result != 0 || result_may_be_erased) return Status::unknown;
  if (decision != "ask" || dispatch != 0) return Status::running;
  return allowed ? Status::approved : Status::waiting;
}

// The id comes before any text of a caller's, in which a quotation mark would be escaped anyway.
Seq use_named_by(const store::Record& record) {
  constexpr std::string_view key = R"(tool_use_id":")";
  const std::size_t at = record.json.find(key);
  if (at == std::string_view::npos) return 0;
  const std::string_view rest = record.json.substr(at + key.size());
  return store::EventId::parse(rest.substr(0, rest.find('"'))).value_or(store::EventId()).seq;
}

Tracer::Tracer(std::vector<Trace> ascending, Seq head) : traces_(std::move(ascending)), head_(head) {}

void Tracer::update_awaited() {
  if (awaited_) return;
  Awaited& awaited = awaited_.emplace(Awaited{});
  for (const Trace* trace : open_ | std::views::values) {
    awaited.sessions.push_back(store::hash_term(trace->session));
    awaited.tools.push_back(store::hash_term(trace->tool));
    awaited.only_answers &= trace->decision == "ask" && trace->dispatch == 0 && !trace->runs_in_host;
  }
  keep_distinct(awaited.sessions);
  keep_distinct(awaited.tools);
  reading_only_answers_ = awaited.only_answers;
}

store::BlockSet Tracer::candidates(store::Connection& connection, Seq block) const {
  const Awaited& awaited = awaited_.value();
  store::BlockSet found;
  found.set();
  if (awaited.tools.size() <= most_awaited_names)
    found &= store::events_with_any(connection, block, store::tool_term, awaited.tools);
  if (found.any() && awaited.only_answers) {
    found &= events_with(connection, block, store::type_term, confirmation_type, partial_approval_type, dispatch_type) |
             events_with(connection, block, store::outcome_term, "not_run", "unknown");
  }
  // A dispatch is in the session that collected the approval.
  if (found.any() && awaited.sessions.size() <= most_awaited_names) {
    found &= store::events_with_any(connection, block, store::session_term, awaited.sessions) |
             events_with(connection, block, store::type_term, dispatch_type);
  }
  return found;
}

Trace* Tracer::owner_of(const store::Record& record, const store::Labels& labels) {
  Seq use = labels.closes != 0 ? labels.closes : use_named_by(record);
  if (const auto dispatched = use_of_dispatch_.find(use); dispatched != use_of_dispatch_.end())
    use = dispatched->second;
  // Its dispatch was erased.
  if (labels.closes != 0 && !open_.contains(use)) use = use_named_by(record);
  const auto open = open_.find(use);
  return open == open_.end() ? nullptr : open->second;
}

// It no longer names its call. One that it may have closed must not pass for open, unless its own result follows.
void Tracer::note_erased_result(const store::Labels& labels) {
  for (Trace* trace : open_ | std::views::values | std::views::reverse) {
    if (trace->use > labels.seq || trace->result_may_be_erased || trace->session != labels.terms[store::session_term] ||
        trace->tool != labels.terms[store::tool_term])
      continue;
    trace->result_may_be_erased = true;
    return;
  }
}

bool Tracer::follow(const store::Record& record) {
  read_to_ = record.seq;
  const store::Labels labels = store::Labels::parse(record.labels).value_or(store::Labels{});
  const std::string_view type = labels.terms[store::type_term];
  const bool is_result = type.ends_with("tool_result");
  if (!is_result && type != dispatch_type && type != confirmation_type && type != partial_approval_type) return true;
  Trace* const trace = owner_of(record, labels);
  if (trace == nullptr) {
    if (is_result && record.erased() && labels.closes == 0) note_erased_result(labels);
    return true;
  }

  if (is_result) {
    trace->result = record.seq;
    trace->outcome = labels.terms[store::outcome_term];
    trace->rejected |= trace->outcome == "not_run" && record.json.contains(R"("reason":{"code":"rejected")");
    open_.erase(trace->use);
    awaited_.reset();
    return !open_.empty();
  }
  if (type == dispatch_type) {
    trace->dispatch = record.seq;
    use_of_dispatch_[record.seq] = trace->use;
    awaited_.reset();
    return !reading_only_answers_;
  }
  trace->answers.push_back({record.seq, std::string(labels.terms[store::principal_term])});
  if (type == confirmation_type)
    (record.json.contains(R"("result":"allow")") ? trace->allowed : trace->rejected) = true;
  return true;
}

bool Tracer::advance(store::Connection& connection) {
  if (open_.empty()) {
    if (entered_ == traces_.size()) return true;
    read_to_ = traces_[entered_].use;
  }
  if (read_to_ >= head_) return true;
  const Seq block = store::block_of(read_to_ + 1);
  const Seq last = std::min(store::last_before(block + 1), head_);
  for (; entered_ < traces_.size() && traces_[entered_].use <= last; ++entered_) {
    open_.emplace(traces_[entered_].use, &traces_[entered_]);
    awaited_.reset();
  }
  update_awaited();
  bool to_its_end = true;
  store::read_block(connection, candidates(connection, block), {read_to_, last + 1},
                    [&](const store::Record& record) { return to_its_end = follow(record); });
  if (to_its_end) read_to_ = last;
  return false;
}

}  // namespace mcpgate::history
