#include <array>
#include <charconv>

#include "mcp/json/writer.hpp"
#include "policy/rules/rate_limits.hpp"
#include "policy/rules/reader.hpp"

namespace mcpgate::policy {
namespace {

constexpr double shortest_window_seconds = 0.001;
constexpr double longest_window_seconds = 366.0 * 24 * 60 * 60;

std::chrono::milliseconds read_window(RuleReader& reader, json::Value value) {
  double seconds = 0;
  const std::string_view text = value.raw();
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (seconds >= shortest_window_seconds && seconds <= longest_window_seconds) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  }
  if (value) reader.fault(value, "expected a number of seconds from 0.001 up to a year");
  return {};
}

void read_calls(RuleReader& reader, json::Value object, RateLimit& limit) {
  const json::Value calls = object["calls"];
  if (calls && calls.integer().value_or(0) < 1) reader.fault(calls, "expected a whole number, 1 or more");
  limit.most = Amount::parse(calls.raw()).value_or(Amount());
}

void read_sum(RuleReader& reader, json::Value object, RateLimit& limit) {
  if (object["calls"])
    reader.fault(object["calls"], R"(a limit has "calls", or "sum" and "max"; write two limits for both)");
  limit.sum = read_pointer(reader, object["sum"]);
  if (object["sum"].is_string() && object["sum"].string().empty())
    reader.fault(object["sum"], R"(expected a JSON Pointer to an amount, such as "/amount")");
  if (!reader.as(json::Kind::number, object["max"])) return;
  const auto most = Amount::parse(object["max"].raw());
  if (!most || *most == Amount() || most->is_too_large())
    reader.fault(object["max"], "expected a number over 0, up to 1e24");
  limit.most = most.value_or(Amount());
}

}  // namespace

RateLimit read_rate_limit(RuleReader& reader, json::Value object, RuleIds& taken) {
  static const auto keys = with_shared_keys({"calls", "sum", "max", "seconds", "per"});
  const std::size_t earlier_faults = reader.faults().size();
  RateLimit limit;
  if (!reader.object(object, keys)) return limit;
  const bool adds_up = object["sum"] || object["max"];
  reader.require(object, adds_up ? "sum" : "calls");
  if (adds_up) reader.require(object, "max");
  reader.require(object, "seconds");
  // A limit selects calls as a deny rule does: in doubt, the call counts.
  const Rule selecting = read_selecting_part(reader, object, taken);
  limit.id = selecting.id;
  limit.identity = limit.id.empty() ? json::canonical(object) : json::quote(limit.id);
  limit.observe = selecting.observe;
  limit.selectors = selecting.selectors;
  limit.when = selecting.when;
  limit.message = selecting.message;
  (adds_up ? read_sum : read_calls)(reader, object, limit);
  limit.window = read_window(reader, object["seconds"]);
  limit.per_principal = reader.one_of(object["per"], std::array<std::string_view, 2>{"principal", "all"}) != 1;
  if (limit.observe && limit.id.empty())
    reader.fault(object, R"(a limit that observes needs an "id", by which events name it)");
  try_examples(reader, reader.faults().size() == earlier_faults ? &selecting : nullptr, object["examples"]);
  return limit;
}

}  // namespace mcpgate::policy
