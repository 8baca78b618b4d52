#include "proxy/api/event_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mcp/json/pointer.hpp"
#include "mcp/json/writer.hpp"
#include "proxy/audit/csv.hpp"
#include "transport/crypto.hpp"
#include "transport/url.hpp"

namespace mcpgate::api {
namespace {

using store::Facets;
using store::Rounding;
using Text = const std::string&;

constexpr std::size_t largest_limit = 1000;
constexpr std::size_t most_types = 64;
constexpr std::size_t most_arguments = 16;

struct Cursor {
  bool descending = false;
  store::Seq read_to = 0;

  [[nodiscard]] std::string text() const {
    return "page_" + transport::to_hex(fmt::format("{}{}", descending ? '<' : '>', read_to));
  }

  static std::optional<Cursor> parse(std::string_view text) {
    const std::string plain = transport::from_hex(text.substr(text.find('_') + 1)).value_or("");
    if (plain.empty()) return std::nullopt;
    const Cursor cursor{plain.front() == '<', store::parse_decimal(plain.substr(1)).value_or(0)};
    if (cursor.read_to < 1 || cursor.text() != text) return std::nullopt;
    return cursor;
  }
};

struct Draft {
  store::Query query;
  std::optional<bool> descending;
  std::optional<Cursor> cursor;
};

bool is_one_of(Text value, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

bool set_limit(Draft& draft, Text value) {
  const std::int64_t limit = store::parse_decimal(value).value_or(0);
  draft.query.limit = static_cast<std::size_t>(limit);
  return limit >= 1 && draft.query.limit <= largest_limit;
}

bool set_page(Draft& draft, Text value) { return (draft.cursor = Cursor::parse(value)).has_value(); }

bool set_order(Draft& draft, Text value) {
  draft.descending = value == "desc";
  return is_one_of(value, {"asc", "desc"});
}

bool add_type(Draft& draft, Text value) {
  draft.query.types.push_back(value);
  return draft.query.types.size() <= most_types;
}

template <std::string Facets::* Facet>
bool set_facet(Draft& draft, Text value) {
  draft.query.facets.*Facet = value;
  return true;
}

bool set_decision(Draft& draft, Text value) {
  return is_one_of(draft.query.facets.decision = value, {"allow", "ask", "deny"});
}

bool set_outcome(Draft& draft, Text value) {
  return is_one_of(draft.query.facets.outcome = value, {"completed", "tool_error", "not_run", "unknown"});
}

// Stored times are whole milliseconds, so every bound can be made an inclusive one.
template <Rounding Round, int Shift>
bool narrow_time(Draft& draft, Text value) {
  std::string text = value;
  std::ranges::replace(text, ' ', '+');  // an offset's sign that was not percent-encoded
  const std::optional<store::Time> time = store::parse_time(text, Round);
  if (!time) return false;
  const store::Time bound = *time + std::chrono::milliseconds(Shift);
  store::Query& query = draft.query;
  if (Shift > 0 || (Shift == 0 && Round == Rounding::up)) {
    query.since = std::max(bound, query.since.value_or(bound));
  } else {
    query.until = std::min(bound, query.until.value_or(bound));
  }
  return true;
}

bool add_argument(Draft& draft, Text value) {
  const std::size_t equals = value.find('=');
  if (equals == std::string::npos || !json::parse_pointer(value.substr(0, equals))) return false;
  draft.query.arguments.push_back({value.substr(0, equals), value.substr(equals + 1)});
  return draft.query.arguments.size() <= most_arguments;
}

// No model runs here, so there are no previews to send.
bool check_deltas(Draft& /*draft*/, Text value) { return is_one_of(value, {"agent.message", "agent.thinking"}); }

bool set_format(Draft& draft, Text value) {
  draft.query.render = value == "csv" ? audit::csv_row : store::export_line;
  return is_one_of(value, {"jsonl", "csv"});
}

// A bit for each EventRoute, in its order.
enum Where : std::uint8_t { in_list = 1, in_stream = 2, in_export = 4, in_all = in_list | in_stream | in_export };

struct Parameter {
  std::string_view name;  // one that ends in [] may be repeated, and given without the brackets
  Where where;
  bool (*apply)(Draft&, Text);
  std::string_view expected;
};

constexpr std::string_view a_time = "an RFC 3339 time, such as 2027-01-31T09:00:00Z";
constexpr auto parameters = std::to_array<Parameter>({
    {"limit", in_list, set_limit, "a whole number from 1 to 1000"},
    {"page", in_list, set_page, "the next_page of an earlier reply"},
    {"order", in_list, set_order, "asc or desc"},
    {"types[]", in_all, add_type, "at most 64 types"},
    {"session_id", in_all, set_facet<&Facets::session_id>},
    {"principal", in_all, set_facet<&Facets::principal>},
    {"server", in_all, set_facet<&Facets::server>},
    {"tool", in_all, set_facet<&Facets::tool>},
    {"decision", in_all, set_decision, "allow, ask or deny"},
    {"outcome", in_all, set_outcome, "completed, tool_error, not_run or unknown"},
    {"created_at[gt]", in_all, narrow_time<Rounding::down, 1>, a_time},
    {"created_at[gte]", in_all, narrow_time<Rounding::up, 0>, a_time},
    {"created_at[lt]", in_all, narrow_time<Rounding::up, -1>, a_time},
    {"created_at[lte]", in_all, narrow_time<Rounding::down, 0>, a_time},
    {"arg[]", in_all, add_argument, "/POINTER=VALUE, at most 16 times"},
    {"format", in_export, set_format, "jsonl or csv"},
    {"event_deltas[]", in_stream, check_deltas, "agent.message or agent.thinking"},
});

const Parameter* find_parameter(const std::string& name, EventRoute route) {
  const auto* const found = std::ranges::find_if(
      parameters, [&](const Parameter& parameter) { return parameter.name == name || parameter.name == name + "[]"; });
  if (found == parameters.end()) return nullptr;
  return (found->where & (1U << static_cast<unsigned>(route))) != 0 ? found : nullptr;
}

}  // namespace

std::expected<store::Query, std::string> parse_event_query(std::string_view query_string, EventRoute route,
                                                           std::string_view session_id) {
  const auto given = transport::parse_query(query_string);
  if (!given) return std::unexpected("the query string is malformed");
  return parse_event_query(*given, route, session_id);
}

std::expected<store::Query, std::string> parse_event_query(std::span<const transport::QueryParameter> given,
                                                           EventRoute route, std::string_view session_id) {
  Draft draft{.query = {.limit = route == EventRoute::list && session_id.empty() ? 100U : largest_limit,
                        .facets = {.session_id = std::string(session_id)},
                        .render = route == EventRoute::export_all ? store::export_line : nullptr}};
  std::set<const Parameter*> seen;
  for (const auto& [name, value] : given) {
    // The SDKs send beta=true, and a null as an empty value.
    if (name == "beta" || value.empty()) continue;
    const Parameter* const parameter = find_parameter(name, route);
    if (parameter == nullptr || (name == "session_id" && !session_id.empty())) {
      return std::unexpected(name.substr(0, 100) + ": not a parameter of this route");
    }
    if (!seen.insert(parameter).second && !parameter->name.ends_with("[]"))
      return std::unexpected(name + ": given twice");
    if (!parameter->apply(draft, value))
      return std::unexpected(fmt::format("{}: expected {}", name, parameter->expected));
  }

  for (const Parameter* const parameter : seen) {
    if (draft.query.render == store::export_line && parameter->where == in_all)
      return std::unexpected(std::string(parameter->name) +
                             ": filters need format=csv, since a proof needs every event");
  }

  draft.query.descending = draft.descending.value_or(draft.cursor && draft.cursor->descending);
  if (draft.cursor) {
    if (draft.cursor->descending != draft.query.descending) return std::unexpected("page: belongs to the other order");
    (draft.query.descending ? draft.query.before : draft.query.after) = draft.cursor->read_to;
  }
  return std::move(draft.query);
}

std::string event_page_json(const store::Page& page, bool descending) {
  json::Array data;
  for (const store::Event& event : page.events) data.raw(event.json);
  return json::Object()
      .raw("data", data.take())
      .raw("next_page", page.more ? json::quote(Cursor{descending, page.read_to}.text()) : "null")
      .take();
}

}  // namespace mcpgate::api
