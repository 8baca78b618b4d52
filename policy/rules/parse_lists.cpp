#include <array>

#include "mcp/json/writer.hpp"
#include "policy/rules/list_file.hpp"
#include "policy/rules/reader.hpp"

namespace mcpgate::policy {
namespace {

std::vector<std::string> entries_in_file(RuleReader& reader, json::Value source) {
  reader.object(source, std::array<std::string_view, 2>{"file", "column"});
  reader.require(source, "file");
  const json::Value name = reader.as(json::Kind::string, source["file"]);
  const std::string column = reader.text(source["column"]);
  if (!name) return {};
  const auto bytes = reader.context.read_file ? reader.context.read_file(name) : std::unexpected("no file is at hand");
  auto entries = bytes ? list_file_entries(*bytes, column) : std::unexpected(bytes.error());
  if (!entries) reader.fault(name, "cannot read the list: " + entries.error());
  return std::move(entries).value_or(std::vector<std::string>());
}

std::vector<std::string> entries_in_place(RuleReader& reader, json::Value array) {
  std::vector<std::string> entries;
  for (const json::Value entry : reader.elements(array)) {
    if (entry.is_number()) {
      entries.emplace_back(entry.raw());
    } else if (reader.as(json::Kind::string, entry)) {
      entries.push_back(reader.unexpanded(entry));
    }
  }
  return entries;
}

std::shared_ptr<const ValueList> read_value_list(RuleReader& reader, json::Value source) {
  const std::size_t earlier_faults = reader.faults().size();
  std::vector<std::string> entries =
      source.is_object() ? entries_in_file(reader, source) : entries_in_place(reader, source);
  if (reader.faults().size() > earlier_faults) return nullptr;
  if (entries.empty()) reader.fault(source, "an empty list can never match");
  for (std::string& entry : entries) {
    if (entry.starts_with('$')) entry = with_tilde(entry);
  }
  const auto list = ValueList::compile(std::move(entries));
  if (!list) reader.fault(source, list.error());
  return list.value_or(nullptr);
}

}  // namespace

void read_value_lists(RuleReader& reader) {
  for (const json::Value lists : reader.context.lists) {
    for (const json::Member member : reader.members(lists)) {
      const std::string name = reader.name(member.key_value());
      if (!reader.lists.emplace(name, read_value_list(reader, member.value)).second)
        reader.fault(member.key_value(), "another file has a list " + json::quote(name) + " too");
    }
  }
}

}  // namespace mcpgate::policy
