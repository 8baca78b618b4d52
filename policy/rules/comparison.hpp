#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "policy/rules/subject.hpp"
#include "policy/rules/text_pattern.hpp"
#include "policy/rules/value_list.hpp"

// The tests that a `when` entry makes of one value. Each answers `unknown` for a value that it cannot judge.
namespace mcpgate::policy {

// `equals` and `in`.
struct OneOf {
  json::Document values;             // an array
  std::vector<TextPattern> strings;  // those of them that are strings
  std::vector<TextPattern> paths;    // and those that are paths
};

// `glob` and `matches`.
struct MatchesText {
  std::vector<TextPattern> patterns;
  std::vector<TextPattern> paths;  // those of them that are about paths
};

// `gt`, `gte`, `lt` and `lte`.
struct Bound {
  std::string number;
  bool is_lower = false;
  bool inclusive = false;
};

struct PathUnder {
  std::vector<TextPattern> paths;
};

struct HostIn {
  std::vector<TextPattern> hosts;
};

struct InList {
  std::shared_ptr<const ValueList> list;
  bool ignore_case = false;
};

struct FitsSchema {
  std::shared_ptr<const schema::Validator> validator;
};

struct ContainsSecret {
  bool expected = true;
};

using Comparison = std::variant<OneOf, MatchesText, Bound, PathUnder, HostIn, InList, FitsSchema, ContainsSecret>;

bool needs_a_string(const Comparison& test);

Truth compare(const Comparison& comparison, json::Value value, Subject& subject);
Truth compare(const Comparison& comparison, const NamedPath& path, Subject& subject);

}  // namespace mcpgate::policy
