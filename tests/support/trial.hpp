#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include "mcp/json/writer.hpp"
#include "policy/decide.hpp"
#include "policy/rules/parse.hpp"
#include "policy/rules/rate_limits.hpp"

namespace mcpgate::test {

inline json::Document hand_written(std::string text) {
  auto document = json::Document::parse(std::move(text), {.hand_written = true});
  if (!document) throw std::runtime_error(document.error().message);
  return *document;
}

inline std::shared_ptr<const policy::Tool> tool_from(json::Value definition) {
  auto tool = policy::compile_tool(definition);
  if (!tool) throw std::runtime_error(tool.error());
  return *tool;
}

inline std::shared_ptr<const policy::Tool> tool_named(std::string_view name,
                                                      std::string_view schema = R"({"type":"object"})") {
  return tool_from(hand_written(json::Object().string("name", name).raw("inputSchema", schema).take()).root());
}

// Decides calls to one tool, under always_allow unless told otherwise.
struct Trial {
  policy::Policy policy;
  std::string server = "github";
  std::shared_ptr<const policy::Tool> tool = tool_named("push_files");
  policy::Actor actor{"ci", std::vector<std::string>{"eng"}, "Ops"};
  policy::ToolSetting setting{.policy = policy::PermissionPolicy::always_allow};
  policy::PinStatus pin = policy::PinStatus::accepted;
  policy::Place place;
  std::vector<policy::Mark> marks;
  policy::LiveState live;
  policy::RateCounters* counters = nullptr;  // null: calls are not counted

  explicit Trial(const std::string& rules = "[]", const std::string& rate_limits = "[]") {
    load(hand_written(rules).root(), hand_written(rate_limits).root());
  }

  void load(json::Value rules, json::Value rate_limits, const policy::RuleContext& context = {}) {
    const policy::ParsedRules parsed = policy::parse_rules(std::array{rules}, std::array{rate_limits}, context);
    if (!parsed.faults.empty()) {
      throw std::runtime_error(parsed.faults.front().message + ": " + std::string(parsed.faults.front().place.raw()));
    }
    policy.rules = parsed.rules;
    policy.rate_limits = parsed.rate_limits;
  }

  [[nodiscard]] policy::Call call(json::Value arguments) const {
    return {server, tool->name, tool.get(), arguments, &actor, setting, pin, place, nullptr, policy::CallKind::tool,
            marks};
  }

  [[nodiscard]] policy::Decision decide(const std::string& arguments = "{}") const {
    policy::Decision decision = policy::decide(policy, call(hand_written(arguments).root()), live);
    if (counters != nullptr) counters->apply(decision, actor.principal, live.now);
    return decision;
  }

  // "allow", or the permission with the rule or else the reason's code, as in "deny no-main".
  [[nodiscard]] std::string outcome(const std::string& arguments = "{}") const {
    const policy::Decision decision = decide(arguments);
    const std::string& why = decision.reason.rule.empty() ? decision.reason.code : decision.reason.rule;
    return std::string(name_of(decision.permission)) + (why.empty() ? "" : " " + why);
  }
};

}  // namespace mcpgate::test
