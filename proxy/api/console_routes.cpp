#include "proxy/api/console_routes.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::api {
namespace {

using transport::Task;

// The shortest round periods of which about fifty reach from `since` to now.
store::Periods periods_since(store::Time since, store::Time now) {
  using std::chrono::minutes;
  constexpr std::int64_t most_periods = 62;
  constexpr std::int64_t day = 1440;
  constexpr auto lengths = std::to_array<std::int64_t>({1, 5, 15, 30, 60, 180, 360, day, 7 * day});
  const auto start = std::chrono::floor<minutes>(since);
  const std::int64_t span = std::chrono::floor<minutes>(now - start).count();
  const auto* const round = std::ranges::find_if(lengths, [&](auto length) { return span / length < most_periods; });
  const std::int64_t length = round != lengths.end() ? *round : ((span / most_periods / day) + 1) * day;
  return {start, minutes(length), (span / length) + 1};
}

std::string decisions_json(const store::Periods& periods, const store::Activity& activity) {
  json::Array list;
  auto start = periods.start;
  for (const store::DecisionCounts& counts : activity.decisions) {
    list.raw(json::Object()
                 .string("start", store::format_time(start))
                 .number("allow", counts.allow)
                 .number("ask", counts.ask)
                 .number("deny", counts.deny)
                 .take());
    start += periods.length;
  }
  return list.take();
}

std::string asking_tools_json(std::vector<store::Activity::Tool> tools) {
  constexpr std::size_t most_tools = 10;
  std::ranges::sort(tools, {}, [](const auto& tool) { return std::tuple(-tool.asks, tool.server, tool.name); });
  tools.resize(std::min(tools.size(), most_tools));
  json::Array list;
  for (const auto& [server, name, asks] : tools)
    list.raw(json::Object().string("server", server).string("tool", name).number("asks", asks).take());
  return list.take();
}

// How long the latest answers took, in ascending milliseconds. Labels do not tie an answer to its ask, so no
// summary can cover them all.
store::Read<std::vector<std::int64_t>> answer_times(store::Store& store, store::Time since) {
  constexpr std::size_t most_answers = 1000;
  const store::Query query{
      .descending = true, .limit = most_answers, .types = {"user.tool_confirmation"}, .since = since};
  const auto page = co_await store.read(query);
  if (!page) co_return std::unexpected(page.error());
  std::map<store::Seq, store::Time> answered;
  std::vector<store::Seq> asks;
  for (const store::Event& stored : page->events) {
    const json::Document event = json::Document::trusted(stored.json);
    const auto ask = store::EventId::parse(event["tool_use_id"].string());
    const auto time = store::parse_time(event["processed_at"].string());
    // A standing approval answers with no credential, and nobody waited for it.
    if (!ask || !time || !event["gateway"]["credential"]) continue;
    answered[ask->seq] = *time;
    asks.push_back(ask->seq);
  }
  const auto asked = co_await store.times(std::move(asks));
  if (!asked) co_return std::unexpected(asked.error());
  std::vector<std::int64_t> waits;
  for (const auto& [seq, time] : *asked) waits.push_back(std::max<std::int64_t>((answered[seq] - time).count(), 0));
  std::ranges::sort(waits);
  co_return waits;
}

}  // namespace

Task<Answer> get_inbox(Context& context, asks::Asks& asks) {
  constexpr std::size_t most_asks = 1000;
  std::vector<asks::OpenAsk> open = asks.list(0, most_asks + 1, *context.identity);
  const bool more = open.size() > most_asks;
  if (more) open.pop_back();
  json::Array data;
  for (const asks::OpenAsk& ask : open)
    data.raw(json::Object().string("id", ask.id.text()).boolean("waiting", ask.waiting).take());
  co_return Answer::ok(json::Object().raw("data", data.take()).boolean("has_more", more).take());
}

Task<Answer> get_overview(Context& context) {
  const store::Time now = store::now();
  const std::string_view given = context.parameter("since");
  const std::optional<store::Time> since = given.empty() ? now - std::chrono::days(1) : store::parse_time(given);
  if (!since || *since > now)
    co_return Answer::error(400, "since: expected an RFC 3339 time in the past, such as 2027-01-31T09:00:00Z.");

  store::Store& store = context.store;
  const store::Periods periods = periods_since(*since, now);
  const auto activity = co_await store.activity(periods);
  const auto waits = co_await answer_times(store, periods.start);
  if (!activity || !waits) co_return Answer::error(503, "The gateway cannot read its log.");
  json::Array answers;
  for (const std::int64_t wait : *waits) answers.raw(std::to_string(wait));
  co_return Answer::ok(json::Object()
                           .number("period_seconds", std::chrono::seconds(periods.length).count())
                           .raw("decisions", decisions_json(periods, *activity))
                           .raw("asking_tools", asking_tools_json(activity->tools))
                           .raw("answer_milliseconds", answers.take())
                           .take());
}

}  // namespace mcpgate::api
