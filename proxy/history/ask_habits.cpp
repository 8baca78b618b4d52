#include "proxy/history/ask_habits.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "mcp/json/pointer.hpp"
#include "mcp/json/writer.hpp"
#include "policy/decision.hpp"
#include "policy/glob.hpp"
#include "policy/rules/blind_spots.hpp"

namespace mcpgate::history {
namespace {

constexpr std::size_t most_habits = 5000;
constexpr std::size_t most_drafts = 50;
constexpr std::size_t most_names = 20;
constexpr std::size_t most_arguments = 32;
constexpr std::size_t most_values = 3;
constexpr std::size_t longest_value = 256;

void add_name(std::set<std::string>& names, std::string_view name) {
  if (names.size() <= most_names) names.emplace(name);
}

std::string common_folder(const std::optional<std::string>& so_far, std::string_view text) {
  if (!text.starts_with('/') || text.size() > longest_value || (so_far && so_far->empty())) return {};
  const std::filesystem::path folder = std::filesystem::path(text).lexically_normal().parent_path();
  const std::filesystem::path earlier = so_far.value_or(folder.string());
  std::filesystem::path common;
  for (auto one = folder.begin(), other = earlier.begin();
       one != folder.end() && other != earlier.end() && *one == *other; ++one, ++other)
    common /= *one;
  return common.has_relative_path() ? common.string() : "";
}

void add_argument(Habit::Argument& argument, json::Value value) {
  ++argument.calls;
  argument.folder = common_folder(argument.folder, value.string());
  const bool is_plain = !value.is_array() && !value.is_object() && !value.is_null() &&
                        value.raw().size() <= longest_value && !policy::holds_mask(value.raw());
  if (is_plain && !argument.varies) argument.values.insert(json::canonical(value));
  argument.varies = argument.varies || !is_plain || argument.values.size() > most_values;
}

// Empty unless the calls show a pattern: values that each came more than once on average, or one folder.
std::string condition_on(std::string_view name, const Habit::Argument& argument) {
  std::string pointer;
  json::append_pointer_token(pointer, name);
  json::Object condition;
  condition.string("arg", pointer);
  if (!argument.varies && std::ssize(argument.values) * 2 <= argument.calls) {
    json::Array values;
    for (const std::string& value : argument.values) values.raw(value);
    return condition.raw("in", values.take()).take();
  }
  const std::string folder = argument.folder.value_or("");
  return folder.empty() ? "" : condition.raw("path_under", json::Array().string(folder).take()).take();
}

template <typename Names>
std::string exact_globs(const Names& names) {
  json::Array globs;
  for (const std::string& name : names) globs.string(policy::escape_glob(name));
  return globs.take();
}

}  // namespace

std::string Habit::draft_rule() const {
  if (!rule.empty()) return json::Object().string("id", rule).string("mode", "observe").take();
  std::string id = "allow-" + server + '-' + tool;
  std::ranges::replace_if(id, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '_'; }, '-');
  json::Object draft;
  draft.string("id", id).string("effect", "allow");
  draft.raw("servers", exact_globs(std::array{server})).raw("tools", exact_globs(std::array{tool}));
  if (principals.size() <= most_names) draft.raw("principals", exact_globs(principals));
  json::Array conditions;
  for (const auto& [name, argument] : arguments) {
    // In a rule's pointer, * stands for every member.
    const std::string condition = argument.calls == allowed && name != "*" ? condition_on(name, argument) : "";
    if (!condition.empty()) conditions.raw(condition);
  }
  const std::string when = conditions.take();
  return draft.optional_raw("when", when == "[]" ? "" : when).take();
}

Habit* Habits::habit_of(std::string_view server, std::string_view tool, std::string_view rule) {
  const std::tuple<std::string, std::string, std::string> key(server, tool, rule);
  if (habits_.size() >= most_habits && !habits_.contains(key)) return nullptr;
  Habit& habit = habits_[key];
  std::tie(habit.server, habit.tool, habit.rule) = key;
  return &habit;
}

void Habits::add(json::Value call_row) {
  const std::string_view status = call_row["status"].string();
  const std::string_view code = call_row["reason"]["code"].string();
  const std::string_view rule = call_row["reason"]["rule"].string();
  Habit* const of_tool = habit_of(call_row["server"].string(), call_row["tool"].string(), {});
  Habit* const habit = rule.empty() ? of_tool : habit_of({}, {}, rule);
  if (habit == nullptr || of_tool == nullptr) return;
  if (status == "rejected") {
    ++habit->rejected;
    ++of_tool->rejected;
    return;
  }
  // No rule would spare these.
  const bool lasts = code == policy::reason::definition_changed || code == policy::reason::new_tool ||
                     code == policy::reason::too_complex || code == policy::reason::checker ||
                     (rule.empty() && call_row["gateway"]["method"]);
  if (lasts || status == "waiting" || call_row["answers"].size() == 0 || !call_row["input"]) return;

  ++habit->allowed;
  habit->always_asks = habit->always_asks || (rule.empty() && call_row["policy"].string() == "always_ask");
  add_name(habit->principals, call_row["principal"].string());
  for (const json::Value answer : call_row["answers"].elements()) add_name(habit->approvers, answer["by"].string());
  for (const auto [name, value] : call_row["input"].members()) {
    // One that the first call lacked can be no condition.
    if (habit->allowed == 1 && habit->arguments.size() < most_arguments && name.size() <= longest_value)
      habit->arguments.try_emplace(std::string(name));
    if (const auto argument = habit->arguments.find(name); argument != habit->arguments.end())
      add_argument(argument->second, value);
  }
}

std::vector<Habit> Habits::always_allowed(std::int64_t fewest) const {
  std::vector<Habit> found;
  for (const Habit& habit : habits_ | std::views::values) {
    if (habit.allowed >= fewest && habit.rejected == 0) found.push_back(habit);
  }
  std::ranges::sort(
      found, {}, [](const Habit& habit) { return std::tuple(-habit.allowed, habit.rule, habit.server, habit.tool); });
  found.resize(std::min(found.size(), most_drafts));
  return found;
}

}  // namespace mcpgate::history
