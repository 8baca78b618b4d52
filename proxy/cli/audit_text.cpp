#include "proxy/cli/audit_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "proxy/cli/text.hpp"

namespace mcpgate::cli {
namespace {

constexpr std::size_t value_width = 160;

// What a line shows of the event's members and of those under "gateway", in this order.
struct LeadingField {
  std::string_view member;
  std::string_view label;
};
constexpr auto leading_fields = std::to_array<LeadingField>({
    {"principal", "principal"},
    {"mcp_server_name", "server"},
    {"name", "tool"},
    {"evaluated_permission", "decision"},
    {"outcome", "outcome"},
    {"result", "result"},
});
// All other members follow under their own names, except these.
constexpr auto hidden_members =
    std::to_array<std::string_view>({"type", "id", "processed_at", "gateway", "seq", "session_id", "evaluation",
                                     "credential", "address", "agent", "policy_digest"});

// Only a single plain word goes unquoted, so that no value can pass for a further field.
std::string shown(json::Value value) {
  const std::string_view text = value.string();
  const bool word = !text.empty() && std::ranges::all_of(text, [](char byte) {
    return byte > ' ' && byte <= '~' && byte != '"' && byte != '=';
  });
  return shortened(word ? std::string(text) : printable_json(value), value_width);
}

void require_output(bool written) {
  if (!written) throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

}  // namespace

std::string event_line(json::Value event) {
  const json::Value gateway = event["gateway"];
  std::string line =
      fmt::format("{} {} {:<22}", shown(event["processed_at"]), shown(event["id"]), shown(event["type"]));
  const auto add = [&](std::string_view label, json::Value value) {
    if (value && !value.is_null()) line += fmt::format(" {}={}", printable(label), shown(value));
  };
  for (const auto& [member, label] : leading_fields) add(label, event[member] ? event[member] : gateway[member]);
  for (const json::Value object : {event, gateway}) {
    for (const auto [key, value] : object.members()) {
      const bool listed =
          std::ranges::count(leading_fields, key, &LeadingField::member) + std::ranges::count(hidden_members, key) > 0;
      if (!listed) add(key, value);
    }
  }
  add("session", gateway["session_id"]);
  return line;
}

std::string call_line(json::Value row) {
  std::string line = fmt::format("{} {} {:<10}", shown(row["at"]), shown(row["id"]), shown(row["status"]));
  const auto add = [&](std::string_view label, json::Value value) {
    if (value && value.raw() != R"("")") line += fmt::format(" {}={}", label, shown(value));
  };
  for (const std::string_view member : {"principal", "server", "tool"}) add(member, row[member]);
  add("rule", row["reason"]["rule"]);
  if (row["reason"]["code"].string() != "rule") add("reason", row["reason"]["code"]);
  for (const json::Value answer : row["answers"].elements()) {
    add(answer["result"].string() == "allow" ? "allowed_by" : "denied_by", answer["by"]);
    add("standing_approval", answer["standing_approval"]);
  }
  if (row["status"].string() == "not_run" || row["status"].string() == "unknown") add("end_reason", row["end_reason"]);
  add("input", row["input"]);
  add("erased", row["gateway"]["erased"]);
  return line;
}

void write_output(std::string_view text) {
  require_output(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void flush_output() { require_output(std::fflush(stdout) == 0); }

}  // namespace mcpgate::cli
