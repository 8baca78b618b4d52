#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "policy/rules/subject.hpp"
#include "policy/rules/text_pattern.hpp"

// The tests that a `when` entry makes of one value. Each answers `unknown` for a value that it cannot judge.
namespace mcpgate::policy {

// `equals` and `in`.
struct OneOf {
  json::Document values;             // an array
  std::vector<TextPattern> strings;  // those of them that are strings
};

// `glob` and `matches`.
struct MatchesText {
  std::vector<TextPattern> patterns;
};

// `gt`, `gte`, `lt` and `lte`.
struct Bound {
  std::string number;
  bool is_lower = false;
  bool inclusive = false;
};

struct PathUnder {
  std::vector<TextPattern> folders;
};

struct HostIn {
  std::vector<TextPattern> hosts;
};

struct FitsSchema {
  std::shared_ptr<const schema::Validator> validator;
};

struct ContainsSecret {
  bool expected = true;
};

using Comparison = std::variant<OneOf, MatchesText, Bound, PathUnder, HostIn, FitsSchema, ContainsSecret>;

bool needs_a_string(const Comparison& test);

Truth compare(const Comparison& comparison, json::Value value, Subject& subject);

}  // namespace mcpgate::policy
