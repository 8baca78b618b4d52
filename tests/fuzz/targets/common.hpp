#pragma once

#include <algorithm>
#include <span>

#include "fuzz/targets.hpp"
#include "mcp/json/document.hpp"
#include "policy/auto/analysis.hpp"

namespace mcpgate::fuzz {

// For text that the code under test wrote.
inline json::Document reread(std::string text) {
  auto document = json::Document::parse(std::move(text), {.max_depth = 256});
  require(document.has_value(), "what is written is strict JSON");
  return *std::move(document);
}

// The value and all within it, keys too.
inline std::span<const json::Node> nodes_of(json::Value value) { return {value.node(), value.node()->extent}; }

inline policy::Risk risk_of(const policy::Analysis& analysis) {
  policy::Risk worst = policy::Risk::harmless;
  for (const policy::Finding& finding : analysis.findings) worst = std::max(worst, finding.risk);
  return worst;
}

inline bool is_allowed(const policy::Analysis& analysis) { return risk_of(analysis) <= policy::Risk::contained; }

}  // namespace mcpgate::fuzz
