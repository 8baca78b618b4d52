#pragma once

#include <map>
#include <memory>
#include <utility>

#include "mcp/schema/finding.hpp"

namespace mcpgate::schema {

// One pass of a program over an instance. Without a list for findings it stops at the first fault.
class Evaluator {
 public:
  Evaluator(const Program& program, json::Value instance, mcp::WorkBudget& budget, Findings* findings = nullptr);

  Verdict run();
  // Where a limit was reached.
  [[nodiscard]] const Finding& limit() const { return limit_; }

 private:
  // Which members or elements have been evaluated, by position. Null unless an unevaluated* keyword waits for it.
  using Seen = std::vector<bool>;

  struct Scope {
    const DynamicAnchors* anchors;
    const Scope* outer;
  };

  struct Mode {
    Findings* findings = nullptr;
    bool defaults_count = true;    // a missing property counts as present if it has a default
    bool explains_choices = true;  // findings go on into the closest branch of anyOf and oneOf
  };

  bool evaluate(const Node& node, json::Value value, Seen* seen = nullptr);
  bool evaluate_in(Mode mode, const Node& node, json::Value value, Seen* seen = nullptr);
  bool remembered(const Node& node, json::Value value);
  bool apply(const Node& node, json::Value value, Seen* seen);
  bool apply_unevaluated(const Node& node, const Node& rest, json::Value value, Seen* seen);

  bool check_choices(const Choices& choices, json::Value value);
  bool check_number(const Node& node, json::Value value);
  bool check_string(const Node& node, json::Value value);
  bool search(const Pattern& pattern, json::Value text);
  bool check_array(const Node& node, json::Value value, Seen* seen);
  bool check_contains(const Node& node, json::Value value, Seen* seen);
  bool check_unique(const Node& node, json::Value value);
  bool check_object(const Node& node, json::Value value, Seen* seen);
  bool check_member(const Node& node, json::Value object, json::Member member, const Property* property, bool& covered);
  bool check_extra_member(const Node& node, const Node& rest, json::Value object, json::Member member);
  bool check_presence(const Node& node, json::Value value, Seen* seen);

  bool check_logic(const Node& node, json::Value value, Seen* seen);
  bool try_branch(const Node& branch, json::Value value, Seen* seen, bool defaults_count);
  std::size_t count_matches(const Nodes& branches, json::Value value, Seen* seen, std::size_t enough,
                            bool defaults_count);
  bool check_one_of(const Node& node, json::Value value, Seen* seen);
  bool explain_choice(const Node& node, const Nodes& branches, json::Value value);

  // Both give false, for the caller to return.
  bool fail(Problem problem, const Node& node, json::Value at, std::string_view name = {}, std::size_t index = 0);
  bool give_up(json::Value at);
  // Folds one check into `valid`, and says whether there is a point in more.
  bool keep_going(bool passed, bool& valid) const {
    valid = valid && passed;
    return passed || (mode_.findings != nullptr && mode_.findings->size() < max_findings && !budget_.exhausted());
  }

  const Program& program_;
  json::Value instance_;
  Mode mode_;
  mcp::WorkBudget& budget_;
  // Once the budget is under this, the same work is evidently being done again, and results are kept.
  std::int64_t remember_below_;
  std::map<std::tuple<const Node*, const json::Node*, bool>, bool> results_;
  const Scope* scope_ = nullptr;
  std::size_t depth_ = 0;
  Finding limit_{Problem::limit};
};

}  // namespace mcpgate::schema
