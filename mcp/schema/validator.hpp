#pragma once

#include <cstdint>
#include <expected>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mcp/json/document.hpp"
#include "mcp/work_budget.hpp"

namespace mcpgate::schema {

enum class Dialect : std::uint8_t { draft4, draft6, draft7, draft2019, draft2020 };

struct Options {
  Dialect default_dialect = Dialect::draft2020;
  // What a $ref may name, by URI, besides the schema itself and the meta-schemas. Nothing is ever fetched.
  std::map<std::string, json::Document, std::less<>> documents;
  // A required property that has a default may be left out, and a member that differs from a declared
  // property only by case is a fault.
  bool tool_arguments = false;
};

// `unknown`: a limit on depth, work or a pattern was reached. No `not` or `anyOf` makes that valid.
enum class Verdict : std::uint8_t { valid, invalid, unknown };

// Never holds a value from the instance, which may be a secret. Member names do appear.
struct Violation {
  std::string pointer;
  std::string message;
  // A key in another case, or a limit that was reached: what judges the value could read it otherwise than its user.
  bool hides_meaning = false;
};

struct Program;

// A compiled JSON Schema. It owns all that it needs and may be used from many threads.
class Validator {
 public:
  static std::expected<std::shared_ptr<const Validator>, std::string> compile(json::Value schema,
                                                                              const Options& options = {});
  explicit Validator(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  // An absent instance counts as {}. It must have been parsed with duplicate keys refused.
  [[nodiscard]] Verdict check(json::Value instance, mcp::WorkBudget& budget) const;
  // Empty exactly when the instance is accepted, and then no dearer than `check`.
  [[nodiscard]] std::vector<Violation> validate(json::Value instance, mcp::WorkBudget& budget) const;

  // The same, for an instance that is no part of a call.
  [[nodiscard]] Verdict check(json::Value instance) const {
    mcp::WorkBudget budget(instance.raw().size());
    return check(instance, budget);
  }
  [[nodiscard]] std::vector<Violation> validate(json::Value instance) const {
    mcp::WorkBudget budget(instance.raw().size());
    return validate(instance, budget);
  }

 private:
  std::shared_ptr<const Program> program_;
};

// One line a fault, for a model to read.
std::string describe(std::span<const Violation> faults);

}  // namespace mcpgate::schema
