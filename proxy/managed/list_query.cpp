#include "proxy/managed/list_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "proxy/store/backend.hpp"

namespace mcpgate::managed {
namespace {

constexpr std::string_view cursor_prefix = "page_";

struct TimeBound {
  std::string_view name;
  bool lower;
  store::Rounding rounding;
  int shift;  // in milliseconds, to make it inclusive
};

constexpr auto time_bounds = std::to_array<TimeBound>({
    {"created_at[gt]", true, store::Rounding::down, 1},
    {"created_at[gte]", true, store::Rounding::up, 0},
    {"created_at[lt]", false, store::Rounding::up, -1},
    {"created_at[lte]", false, store::Rounding::down, 0},
});

bool narrow(ListQuery& query, const TimeBound& bound, std::string text) {
  std::ranges::replace(text, ' ', '+');  // an offset's sign that was not percent-encoded
  const std::optional<store::Time> time = store::parse_time(text, bound.rounding);
  if (!time) return false;
  const store::Time inclusive = *time + std::chrono::milliseconds(bound.shift);
  if (bound.lower) {
    query.since = std::max(query.since, inclusive);
  } else {
    query.until = std::min(query.until, inclusive);
  }
  return true;
}

constexpr std::size_t seq_digits = 20;

std::string place_of(const store::Row& row) { return fmt::format("{:0{}}{}", row.seq, seq_digits, row.key); }

std::optional<store::Row> row_at_place(std::string_view place) {
  if (place.empty()) return store::Row{.seq = store::no_bound};
  const auto seq = store::parse_decimal(place.substr(0, seq_digits));
  if (!seq || !place.starts_with('0') || place.size() < seq_digits) return std::nullopt;
  return store::Row{.key = std::string(place.substr(seq_digits)), .seq = *seq};
}

}  // namespace

bool ListQuery::selects(std::string_view created_at, bool archived) const {
  const store::Time created = store::parse_time(created_at).value_or(store::Time());
  return (include_archived || !archived) && created >= since && created <= until;
}

std::string page_cursor(std::string_view place) { return std::string(cursor_prefix) + transport::to_hex(place); }

Answer bad_cursor() { return Answer::error(400, "page: not a cursor of this list, in this order."); }

Checked<ListQuery> read_list_query(const Context& context, std::initializer_list<std::string_view> known) {
  ListQuery query;
  for (const auto& [name, value] : context.query) {
    // The SDKs send beta=true, and a null as an empty value.
    if (name == "beta" || name == "limit" || name == "page" || value.empty()) continue;
    const auto* bound = std::ranges::find(time_bounds, name, &TimeBound::name);
    if (std::ranges::count(known, bound == time_bounds.end() ? std::string_view(name) : "created_at") == 0)
      return std::unexpected(bad_request(context, name + ": not a parameter of this route."));
    if (name == "created_at" || (bound != time_bounds.end() && !narrow(query, *bound, value)))
      return std::unexpected(
          bad_request(context, name + ": expected a bound such as created_at[gte]=2027-01-31T09:00:00Z."));
    if (name == "include_archived" && value != "true" && value != "false")
      return std::unexpected(bad_request(context, "include_archived: expected true or false."));
  }
  query.include_archived = context.parameter("include_archived") == "true";
  const std::optional<std::size_t> limit = context.limit(query.limit, 100);
  if (!limit) return std::unexpected(bad_request(context, "limit: expected a number from 1 to 100."));
  query.limit = *limit;
  if (const std::string_view page = context.parameter("page"); !page.empty()) {
    if (page.starts_with(cursor_prefix))
      query.cursor = transport::from_hex(page.substr(cursor_prefix.size())).value_or("");
    if (query.cursor.empty()) return std::unexpected(bad_cursor());
  }
  return query;
}

Task<Answer> list_table(const Context& context, const char* table, std::function<std::string(const store::Row&)> show) {
  const auto query = read_list_query(context, {"include_archived", "created_at"});
  if (!query) co_return query.error();
  std::optional<store::Row> last_read = row_at_place(query->cursor);
  if (!last_read) co_return bad_cursor();

  constexpr std::int64_t rows_per_read = 128;
  std::vector<std::string> items;
  std::string last_place;
  for (std::vector<store::Row> rows;; last_read = std::move(rows.back())) {
    const auto read = co_await context.store.work([&](store::Connection& connection) {
      rows = connection.older_rows(table, *last_read, rows_per_read);
      return true;
    });
    if (!read) co_return store_failed();
    for (const store::Row& row : rows) {
      const std::string text = show(row);
      if (text.empty()) continue;
      const json::Document item = json::Document::trusted(text);
      if (!query->selects(item["created_at"].string(), item["archived_at"].is_string())) continue;
      if (items.size() == query->limit) co_return Answer::page(items, page_cursor(last_place));
      items.push_back(text);
      last_place = place_of(row);
    }
    if (std::ssize(rows) < rows_per_read) co_return Answer::page(items);
  }
}

}  // namespace mcpgate::managed
