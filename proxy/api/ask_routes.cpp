#include "proxy/api/ask_routes.hpp"

#include <charconv>

#include "mcp/json/writer.hpp"
#include "proxy/auth/ask_rights.hpp"

namespace mcpgate::api {
namespace {

using transport::Task;

Answer no_such_ask() { return Answer::error(404, "There is no open ask with this id."); }

std::optional<Answer> read_standing_terms(json::Value terms, const std::string& where,
                                          asks::Confirmation& confirmation) {
  if (auto unknown = unknown_member(terms, {"for_seconds", "same", "always", "answered_in_host"}, where))
    return unknown;
  for (const std::string_view flag : {"always", "answered_in_host"}) {
    if (terms[flag] && !terms[flag].is_boolean())
      return Answer::error(400, where + std::string(flag) + ": expected true or false.");
  }
  if (terms["answered_in_host"].is_true()) {
    confirmation.in_host = asks::Confirmation::InHost::by_hook;
    if (terms.size() == 1) return {};
    return Answer::error(400, where + "answered_in_host: a host's prompt answers only the one call.");
  }
  confirmation.always = terms["always"].is_true();
  constexpr double day = 24 * 3600;
  double seconds = 0;
  const std::string_view digits = terms["for_seconds"].raw();
  std::from_chars(digits.begin(), digits.end(), seconds);
  const bool has_no_end = confirmation.always && !terms["for_seconds"];
  if (!confirmation.allow || (!has_no_end && (seconds <= 0 || seconds > (confirmation.always ? 3650 : 30) * day))) {
    return Answer::error(400, where +
                                  "for_seconds: a standing approval needs \"allow\" and a time of up to 30 days. "
                                  "With \"always\", the time is up to 10 years, or left out.");
  }
  confirmation.stands_for = config::Seconds(seconds);
  const json::Value same = terms["same"];
  bool all_pointers = !same || same.is_array();
  for (const json::Value pointer : same.elements()) {
    all_pointers = all_pointers && pointer.is_string();
    confirmation.same.emplace_back(pointer.string());
  }
  if (!all_pointers) return Answer::error(400, where + "same: expected a list of JSON Pointers.");
  return {};
}

std::string answers_json(const asks::OpenAsk& ask) {
  json::Array answers;
  for (const policy::Vote& vote : ask.votes) {
    const store::Time at{std::chrono::milliseconds(vote.at)};
    answers.raw(json::Object()
                    .string("by", vote.principal)
                    .string("result", "allow")
                    .string("at", store::format_time(at))
                    .take());
  }
  return answers.take();
}

// The ask's event, with what has happened since it was written.
Task<std::optional<std::string>> describe(Context& context, const asks::OpenAsk& ask) {
  const auto stored = co_await context.store.find(ask.id.text());
  if (!stored || !*stored) co_return std::nullopt;
  co_return co_await context.scan((*stored)->json.size(), [&] {
    const json::Document event = json::Document::trusted((*stored)->json);
    const std::string details = json::splice(
        event["gateway"], {{"waiting", ask.waiting ? "true" : "false"},
                           {"may_allow", ask.may_allow ? "true" : "false"},
                           {"answers", ask.still_needs.empty() ? "" : answers_json(ask)},
                           {"still_needs", ask.still_needs.empty() ? "" : json::quote(ask.still_needs)},
                           {"always_covers", ask.always_covers.empty() ? "" : json::quote(ask.always_covers)},
                           {"expires_at", json::quote(store::format_time(ask.expires))}});
    return json::splice(event.root(), {{"gateway", details}});
  });
}

// In doubt it can, since a person must be able to find what to revoke.
Task<bool> can_still_apply(Context& context, sessions::SessionRegistry& sessions,
                           const asks::StandingApproval& approval) {
  const store::Facets& scope = approval.scope;
  if (!scope.server.empty() && !context.snapshot->servers.contains(scope.server)) co_return false;
  if (approval.is_lasting() || (co_await sessions.exists(scope.session_id)).value_or(true)) co_return true;
  const auto row = co_await context.store.row(sessions::SessionRecord::table, scope.session_id);
  co_return !row || (*row && sessions::SessionRecord::from_row(**row).archived_at.empty());
}

}  // namespace

Answer answer_for(const asks::AskError& error) {
  if (error.cause == asks::AskError::Cause::forbidden) return Answer::error(403, error.message);
  return Answer::error(error.cause == asks::AskError::Cause::store_failed ? 503 : 400, error.message);
}

std::expected<asks::Confirmation, Answer> read_confirmation(json::Value event, const std::string& where) {
  const auto refuse = [&](const std::string& fault) { return std::unexpected(Answer::error(400, where + fault)); };

  if (auto unknown = unknown_member(event, {"type", "tool_use_id", "result", "deny_message", "gateway"}, where))
    return std::unexpected(*unknown);
  if (!event["tool_use_id"].is_string()) return refuse("tool_use_id: expected a string.");
  const std::string_view result = event["result"].string();
  if (result != "allow" && result != "deny") return refuse(R"(result: expected "allow" or "deny".)");
  const json::Value message = event["deny_message"];
  if (message && !message.is_null() && (!message.is_string() || result == "allow"))
    return refuse("deny_message: expected a string, and only with \"deny\".");

  asks::Confirmation confirmation{.tool_use_id = std::string(event["tool_use_id"].string()),
                                  .allow = result == "allow",
                                  .deny_message = std::string(message.string())};
  if (event["gateway"]) {
    if (auto fault = read_standing_terms(event["gateway"], where + "gateway.", confirmation))
      return std::unexpected(*fault);
  }
  return confirmation;
}

Task<Answer> list_asks(Context& context, asks::Asks& asks) {
  constexpr std::size_t page_bytes = std::size_t{8} << 20U;
  const std::optional<std::size_t> limit = context.limit(100, 1000);
  if (!limit) co_return Answer::error(400, "limit: expected a number from 1 to 1000.");
  const auto after =
      context.parameter("page").empty() ? store::EventId() : store::EventId::parse(context.parameter("page"));
  if (!after) co_return Answer::error(400, "page: not a cursor of this list.");

  const std::vector<asks::OpenAsk> open = asks.list(after->seq, *limit + 1, *context.identity);
  std::vector<std::string> items;
  for (std::size_t bytes = 0; items.size() < std::min(open.size(), *limit) && bytes < page_bytes;
       bytes += items.back().size()) {
    std::optional<std::string> item = co_await describe(context, open[items.size()]);
    if (!item) co_return Answer::error(503, "The gateway cannot read its log.");
    items.push_back(*std::move(item));
  }
  co_return Answer::page(items, items.size() < open.size() ? open[items.size() - 1].id.text() : "");
}

Task<Answer> get_ask(Context& context, asks::Asks& asks) {
  const auto id = store::EventId::parse(context.path[0]);
  if (!id) co_return no_such_ask();
  const std::vector<asks::OpenAsk> open = asks.list(id->seq - 1, 1, *context.identity);
  if (open.empty() || open.front().id.text() != context.path[0]) co_return no_such_ask();
  std::optional<std::string> item = co_await describe(context, open.front());
  co_return item ? Answer::ok(*std::move(item)) : Answer::error(503, "The gateway cannot read its log.");
}

Task<Answer> reveal_ask_input(Context& context, asks::Asks& asks) {
  const auto id = store::EventId::parse(context.path[0]);
  if (!id) co_return no_such_ask();
  const std::optional<std::string> input = co_await asks.reveal(*id, *context.identity);
  if (!input) co_return no_such_ask();
  const std::string details = json::Object().string("tool_use_id", id->text()).take();
  if (!co_await context.journal.record(events::authored_event("gateway.input_revealed", context.author(), details)))
    co_return answer_for({});
  co_return Answer::ok(json::Object().raw("input", *input).take());
}

Task<Answer> list_standing_approvals(Context& context, asks::Asks& asks, sessions::SessionRegistry& sessions) {
  const std::vector<asks::StandingApproval> approvals = asks.standing_approvals();
  std::vector<std::string> items;
  items.reserve(approvals.size());
  for (const asks::StandingApproval& approval : approvals) {
    if (auth::may_see(*context.identity, approval.approvers, approval.scope.principal) &&
        co_await can_still_apply(context, sessions, approval))
      items.push_back(approval.json());
  }
  co_return Answer::page(items);
}

Task<Answer> revoke_standing_approval(Context& context, asks::Asks& asks) {
  const auto revoked = co_await asks.revoke(context.author(), context.path[0]);
  if (revoked)
    co_return Answer::ok(
        json::Object().string("id", context.path[0]).string("type", "standing_approval_revoked").take());
  co_return revoked.error().cause == asks::AskError::Cause::invalid ? Answer::error(404, revoked.error().message)
                                                                    : answer_for(revoked.error());
}

}  // namespace mcpgate::api
