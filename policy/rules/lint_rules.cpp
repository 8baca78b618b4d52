#include <fmt/format.h>

#include <functional>

#include "mcp/json/writer.hpp"
#include "mcp/spelling.hpp"
#include "policy/rules/checkers.hpp"
#include "policy/rules/lint.hpp"
#include "policy/rules/rate_limits.hpp"
#include "policy/rules/rule_set.hpp"
#include "policy/rules/schema_place.hpp"

namespace mcpgate::policy {
namespace {

using Names = std::vector<std::string_view>;

struct ReachedTool {
  const KnownServer* server;
  const Tool* tool;
};

// What the schema of one tool says about a rule's pointer.
struct Declared {
  bool possible = true;  // declared, or inside something free-form
  bool optional = false;
  Names siblings;  // of the step that is not declared
  std::string_view step;
  Names types;
};

bool has_default(const SchemaPlace& place) {
  return std::ranges::any_of(place.schemas(),
                             [](json::Value part) { return part["default"] && !part["default"].is_null(); });
}

bool takes_any_member(const SchemaPlace& place) {
  const auto is_open = [](json::Value part) {
    return part["additionalProperties"].is_object() || part["additionalProperties"].is_true() ||
           part["patternProperties"];
  };
  const auto has_shape = [](json::Value part) {
    return part["properties"] || (part["type"] && part["type"].string() != "object");
  };
  return std::ranges::any_of(place.schemas(), is_open) || std::ranges::none_of(place.schemas(), has_shape);
}

Declared declared(const ArgumentPointer& pointer, const Tool& tool) {
  Declared found;
  SchemaPlace place(tool.definition["inputSchema"]);
  for (const ArgumentPointer::Token& token : pointer.tokens()) {
    const bool names_a_member = token.text != "*" && !token.index;
    if (names_a_member && !place.declares(token.text) && !takes_any_member(place)) {
      return {.possible = false, .siblings = place.declared_names(), .step = token.text};
    }
    found.optional = found.optional || (names_a_member && !place.demands(token.text));
    place = place.child(token.text);
    found.optional = found.optional && !has_default(place);
  }
  for (const json::Value part : place.schemas()) {
    if (part["type"].is_string()) found.types.push_back(part["type"].string());
    for (const json::Value type : part["type"].elements()) found.types.push_back(type.string());
  }
  return found;
}

bool can_judge(const Comparison& test, std::string_view type) {
  if (std::holds_alternative<Bound>(test)) return type == "number" || type == "integer";
  return !needs_a_string(test) || type == "string";
}

bool may_be_automatic(const Selectors& selectors, const KnownServer& server, const Toolset& toolset) {
  if (server.listed) {
    return std::ranges::any_of(server.tools, [&](const auto& tool) {
      return selectors.selects_tool(server.name, tool->name) && is_automatic(toolset.setting(tool->name));
    });
  }
  return is_automatic(toolset.default_config) || std::ranges::any_of(toolset.configs, [&](const auto& entry) {
           return selectors.selects_tool(server.name, entry.first) && is_automatic(entry.second);
         });
}

// Whether `wide` selects all that `narrow` does, as far as their texts show.
bool covers(std::span<const TextPattern> wide, std::span<const TextPattern> narrow) {
  return wide.empty() || (!narrow.empty() && std::ranges::all_of(narrow, [&](const TextPattern& pattern) {
           return any_matches(wide, pattern.source());
         }));
}

std::vector<TextPattern> globs_of(std::span<const ToolName> names) {
  std::vector<TextPattern> globs;
  std::ranges::transform(names, std::back_inserter(globs), &ToolName::glob);
  return globs;
}

bool overrides(const Rule& other, const Rule& allow) {
  const Selectors& wide = other.selectors;
  const Selectors& narrow = allow.selectors;
  const bool has_exceptions = !wide.except_servers.empty() || !wide.except_tools.empty() ||
                              !wide.except_principals.empty() || !wide.except_groups.empty() || !wide.after.empty();
  return other.effect != Permission::allow && !other.observe && other.when.empty() && !has_exceptions &&
         (wide.effects.empty() || (!narrow.effects.empty() && narrow.effects.only(wide.effects))) &&
         covers(wide.servers, narrow.servers) && covers(globs_of(wide.tools), globs_of(narrow.tools)) &&
         covers(wide.agents, narrow.agents) && covers(wide.principals, narrow.principals) &&
         covers(wide.groups, narrow.groups);
}

// Looks at one rule or rate limit.
class Linter {
 public:
  Linter(std::string label, const Selectors& selectors, std::span<const KnownServer> servers,
         std::vector<Warning>& warnings)
      : label_(std::move(label)), selectors_(selectors), servers_(servers), warnings_(warnings) {
    for (const KnownServer& server : servers) {
      if (!selectors.selects_server(server.name)) continue;
      all_listed_ = all_listed_ && server.listed;
      selected_.push_back(&server);
      for (const auto& tool : server.tools) {
        if (selectors.selects_tool(server.name, tool->name)) reached_.push_back({&server, tool.get()});
      }
    }
  }

  void check_names() {
    Names names;
    for (const KnownServer& server : servers_) names.push_back(server.name);
    check_globs("unknown_server", "server", selectors_.servers, names);
    check_globs("unknown_server", "server", selectors_.except_servers, names);
    if (!all_listed_ || selected_.empty()) return;
    names.clear();
    Names owners;
    for (const KnownServer* server : selected_) {
      for (const auto& tool : server->tools) names.push_back(tool->name);
      for (const auto& [name, why] : server->withheld) names.push_back(name);
      owners.resize(names.size(), server->name);
    }
    for (const auto* selector : {&selectors_.tools, &selectors_.except_tools}) {
      for (const ToolName& name : *selector) {
        if (std::ranges::mismatch(owners, names, std::not_fn(std::bind_front(&ToolName::matches, &name))).in1 ==
            owners.end())
          warn_unknown("unknown_tool", "tool", name.glob(), names);
      }
    }
  }

  void check_argument(const Condition& condition, bool allows) {
    for (const Condition& choice : condition.any) check_argument(choice, allows);
    if (!condition.tests_argument() || reached_.empty()) return;
    const std::string pointer = json::quote(condition.arg.text());
    const bool may_be_dodged = !allows && !condition.exists && !condition.if_missing;
    Declared nowhere;
    bool possible = false;
    for (const auto& [server, tool] : reached_) {
      const Declared found = declared(condition.arg, *tool);
      possible = possible || found.possible;
      nowhere.siblings.insert(nowhere.siblings.end(), found.siblings.begin(), found.siblings.end());
      if (!found.possible) nowhere.step = found.step;
      if (found.types.empty()) continue;
      if (may_be_dodged && found.optional) {
        warn("optional_argument", fmt::format(R"(a call of {} that leaves out {} dodges it; state "if_missing")",
                                              json::quote(tool->name), pointer));
      }
      for (const Comparison& test : condition.comparisons) {
        if (std::ranges::any_of(found.types, [&](std::string_view type) { return can_judge(test, type); })) continue;
        warn("wrong_type", fmt::format("its test cannot judge {}, which {} declares as {}", pointer,
                                       json::quote(tool->name), found.types.front()));
      }
    }
    if (possible || !all_listed_) return;
    warn("unknown_argument",
         fmt::format("no tool that it selects has the argument {}{}", pointer, hint(nowhere.step, nowhere.siblings)));
  }

  void check_sum(const ArgumentPointer& sum) {
    for (const auto& [server, tool] : reached_) {
      const Declared found = declared(sum, *tool);
      if (found.possible) continue;
      warn("unknown_argument",
           fmt::format("{} has no argument {} to add up, so each of its calls is refused{}", json::quote(tool->name),
                       json::quote(sum.text()), hint(found.step, found.siblings)));
    }
  }

  void check_marks(const RuleSet& rules) {
    for (const std::string& name : selectors_.after) {
      const auto sets_it = [&](const Rule& rule) { return rule.mark == name && !rule.observe; };
      if (std::ranges::none_of(rules.marking().all(), sets_it))
        warn("mark_never_set",
             "it can never match: the rules that would set the mark " + json::quote(name) + " only observe");
    }
  }

  void check_allow(const Rule& rule, const RuleSet& rules) {
    const auto stronger = std::ranges::find_if(rules.all(), [&](const Rule& other) { return overrides(other, rule); });
    const bool reaches_auto = std::ranges::any_of(selected_, [&](const KnownServer* server) {
      return std::ranges::any_of(server->toolsets,
                                 [&](const Toolset& set) { return may_be_automatic(selectors_, *server, set); });
    });
    if (stronger != rules.all().end()) {
      warn("allow_never_applies",
           "it can never apply: rule " + json::quote(stronger->id) + " matches all of its calls");
    } else if (!reaches_auto) {
      warn("allow_never_applies",
           "it can never apply: an allow rule only settles asks from auto, and no tool that it selects is under auto");
    }
  }

 private:
  static std::string hint(std::string_view word, const Names& names) {
    return mcp::nearest_spelling(word, names).empty() ? "" : mcp::spelling_hint(word, names);
  }

  void warn(std::string_view code, std::string_view text) {
    Warning warning{code, fmt::format("{}: {}", label_, text)};
    if (warnings_.empty() || warnings_.back() != warning) warnings_.push_back(std::move(warning));
  }

  void check_globs(std::string_view code, std::string_view noun, std::span<const TextPattern> globs,
                   const Names& names) {
    for (const TextPattern& glob : globs) {
      if (std::ranges::any_of(names, [&](std::string_view name) { return glob.matches(name); })) continue;
      warn_unknown(code, noun, glob, names);
    }
  }

  void warn_unknown(std::string_view code, std::string_view noun, const TextPattern& glob, const Names& names) {
    warn(code, fmt::format("{} names no known {}{}", json::quote(glob.source()), noun, hint(glob.source(), names)));
  }

  std::string label_;
  const Selectors& selectors_;
  std::span<const KnownServer> servers_;
  std::vector<Warning>& warnings_;
  std::vector<const KnownServer*> selected_;
  std::vector<ReachedTool> reached_;
  bool all_listed_ = true;
};

}  // namespace

std::vector<Warning> lint_rules(const Policy& policy, std::span<const KnownServer> servers) {
  std::vector<Warning> warnings;
  if (!policy.rules) return warnings;
  const auto check = [&](std::string label, const auto& item, bool allows) {
    Linter linter(std::move(label), item.selectors, servers, warnings);
    linter.check_names();
    linter.check_marks(*policy.rules);
    for (const Condition& condition : item.when) linter.check_argument(condition, allows);
    return linter;
  };
  for (const auto* rules : {&policy.rules->all(), &policy.rules->marking().all()}) {
    for (const Rule& rule : *rules) {
      Linter linter = check("rule " + json::quote(rule.id), rule, rule.effect == Permission::allow);
      if (rule.effect == Permission::allow) linter.check_allow(rule, *policy.rules);
    }
  }
  for (const RateLimit& limit :
       policy.rate_limits ? std::span(policy.rate_limits->all()) : std::span<const RateLimit>()) {
    Linter linter = check("rate limit " + limit.identity, limit, false);
    if (limit.sum) linter.check_sum(*limit.sum);
  }
  for (const Checker& checker : policy.checkers ? std::span(policy.checkers->all()) : std::span<const Checker>())
    check("checker " + json::quote(checker.id), checker, checker.effect == Permission::allow);
  return warnings;
}

}  // namespace mcpgate::policy
