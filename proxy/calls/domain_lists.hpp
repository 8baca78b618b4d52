#pragma once

#include <optional>
#include <string_view>

#include "mcp/json/document.hpp"
#include "policy/decision.hpp"

// The `allowed_domains` and `blocked_domains` of web_fetch and web_search. An entry covers its subdomains.
namespace mcpgate::calls {

bool is_domain_entry(std::string_view entry, bool may_have_path);

// Why the tool's entry in `configs` refuses this input, if it does. A search is judged by the sites that it names.
std::optional<policy::Reason> domain_refusal(json::Value tool_config, json::Value input);

}  // namespace mcpgate::calls
