#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "mcp/json/writer.hpp"
#include "proxy/api/call_routes.hpp"
#include "proxy/api/event_routes.hpp"
#include "proxy/managed/list_query.hpp"
#include "proxy/managed/routes.hpp"
#include "proxy/managed/session_access.hpp"
#include "proxy/store/labels.hpp"

namespace mcpgate::managed {
namespace {

// Sessions are listed by the events that opened them, and a cursor is a place in the log.
struct SessionCursor {
  bool descending = true;  // the list's order
  bool backward = false;   // toward the list's beginning
  store::Seq from = 0;     // exclusive; 0 on the first page

  [[nodiscard]] std::string place() const {
    return fmt::format("{}{}{}", descending ? 'd' : 'a', backward ? '<' : '>', from);
  }
  [[nodiscard]] bool reads_down() const { return descending != backward; }
};

struct SessionQuery : ListQuery {
  SessionCursor start;
  std::string agent_id;
  std::int64_t agent_version = 0;
  std::set<std::string> statuses;
};

Checked<SessionQuery> read_session_query(const Context& context) {
  constexpr auto statuses = std::to_array<std::string_view>({"idle", "running", "rescheduling", "terminated"});
  auto common = read_list_query(
      context, {"order", "agent_id", "agent_version", "statuses", "statuses[]", "include_archived", "created_at"});
  if (!common) return std::unexpected(common.error());
  SessionQuery query{*std::move(common)};
  const std::string_view order = context.parameter("order");
  if (!order.empty() && order != "asc" && order != "desc")
    return std::unexpected(bad_request(context, "order: expected asc or desc."));
  query.start.descending = order.empty() ? !query.cursor.starts_with('a') : order == "desc";
  if (!query.cursor.empty()) {
    query.start.backward = query.cursor.contains('<');
    query.start.from =
        store::parse_decimal(query.cursor.substr(std::min<std::size_t>(2, query.cursor.size()))).value_or(0);
    if (query.start.from < 1 || query.start.place() != query.cursor) return std::unexpected(bad_cursor());
  }
  query.agent_id = context.parameter("agent_id");
  query.agent_version = store::parse_decimal(context.parameter("agent_version")).value_or(0);
  if (!context.parameter("agent_version").empty() && query.agent_version < 1)
    return std::unexpected(bad_request(context, "agent_version: expected a number, 1 or more."));
  for (const auto& [name, value] : context.query) {
    if (!name.starts_with("statuses") || value.empty()) continue;
    if (std::ranges::count(statuses, value) == 0)
      return std::unexpected(bad_request(context, "statuses: expected idle, running, rescheduling or terminated."));
    query.statuses.insert(value);
  }
  return query;
}

// The session's object, or nothing if this list leaves it out.
Task<Checked<std::string>> listed_session(const Context& context, SessionParts& parts, const SessionQuery& query,
                                          const store::Event& opening) {
  const auto session = co_await session_opened_by(context, opening);
  if (!session) co_return session.error().status == 404 ? Checked<std::string>() : std::unexpected(session.error());
  const sessions::SessionRecord& record = session->record;
  const bool visible = context.identity->may({auth::Role::auditor}) || is_own(context, record) ||
                       parts.asks->awaits(record.id, *context.identity);
  if (!visible || !query.selects(record.created_at, !record.archived_at.empty()) ||
      (!query.agent_id.empty() && query.agent_id != record.agent.id) ||
      (query.agent_version != 0 && query.agent_version != record.agent.version))
    co_return "";
  const auto status = co_await status_of(context, parts, *session);
  if (!status) co_return status;
  co_return query.statuses.empty() || query.statuses.contains(*status) ? shown_session(*session, *status) : "";
}

struct SessionPage {
  std::vector<std::string> items;  // in the order of reading
  store::Seq first = 0;
  store::Seq read_to = 0;
  bool more = false;
};

Task<Checked<SessionPage>> read_sessions(const Context& context, SessionParts& parts, const SessionQuery& query) {
  // A filter that few sessions pass gives a short page, so that no request reads them all.
  constexpr int most_rounds = 20;
  store::Query openings{.descending = query.start.reads_down(), .limit = 200, .types = {sessions::session_opened_type}};
  if (!context.identity->may({auth::Role::auditor, auth::Role::approver, auth::Role::person}))
    openings.facets.principal = context.identity->actor.principal;
  if (query.since != store::Time::min()) openings.since = query.since;
  // A session's event is stamped a little after its created_at.
  if (query.until != store::Time::max()) openings.until = query.until + std::chrono::minutes(1);

  SessionPage page{.read_to = query.start.from, .more = true};
  for (int round = 0; page.more && round < most_rounds; ++round) {
    (openings.descending ? openings.before : openings.after) = page.read_to;
    const auto events = co_await context.store.read(openings);
    if (!events) co_return std::unexpected(store_failed());
    for (const store::Event& opening : events->events) {
      auto item = co_await listed_session(context, parts, query, opening);
      if (!item) co_return std::unexpected(item.error());
      if (!item->empty() && page.items.size() == query.limit) co_return page;
      if (!item->empty()) page.items.push_back(*std::move(item));
      if (page.first == 0) page.first = opening.seq;
      page.read_to = opening.seq;
    }
    page.more = events->more;
  }
  co_return page;
}

Task<Answer> session_events(Context& context, api::EventRoute route) {
  const auto session = co_await find_readable_session(context);
  if (!session) co_return session.error();
  api::EventFilter shows;
  if (session->view) shows = std::bind_front(&ApproverView::shows, session->view);
  co_return co_await api::answer_events(context, route, context.path[0], std::move(shows));
}

}  // namespace

Task<Answer> list_sessions(Context& context, SessionParts& parts) {
  const auto query = read_session_query(context);
  if (!query) co_return query.error();
  co_await context.journal.flush();
  auto page = co_await read_sessions(context, parts, *query);
  if (!page) co_return page.error();

  const SessionCursor& start = query->start;
  const auto cursor = [&](bool exists, bool backward, store::Seq from) {
    return exists ? json::quote(page_cursor(SessionCursor{start.descending, backward, from}.place())) : "null";
  };
  const std::string onward = cursor(page->more, start.backward, page->read_to);
  const std::string back = cursor(start.from != 0 && page->first != 0, !start.backward, page->first);
  if (start.backward) std::ranges::reverse(page->items);
  json::Array data;
  for (const std::string& item : page->items) data.raw(item);
  co_return Answer::ok(json::Object()
                           .raw("data", data.take())
                           .raw("next_page", start.backward ? back : onward)
                           .raw("prev_page", start.backward ? onward : back)
                           .take());
}

Task<Answer> get_session(Context& context, SessionParts& parts) {
  auto session = co_await find_readable_session(context);
  if (!session) co_return session.error();
  co_return co_await answer_with_session(context, parts, *std::move(session));
}

Task<Answer> list_session_events(Context& context) { return session_events(context, api::EventRoute::list); }

Task<Answer> list_session_calls(Context& context, history::History& history) {
  if (const auto session = co_await find_readable_session(context); !session) co_return session.error();
  co_return co_await api::answer_calls(context, history, context.path[0]);
}

Task<Answer> stream_session_events(Context& context) { return session_events(context, api::EventRoute::stream); }

}  // namespace mcpgate::managed
