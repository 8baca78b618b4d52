#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "policy/decide.hpp"
#include "proxy/config/config.hpp"
#include "proxy/upstream/link.hpp"

namespace mcpgate::servers {

struct ServedTool : policy::Tool {
  json::Document repaired;  // the definition in a form that hosts accept
};

// The error says why the tool must be withheld.
std::expected<std::shared_ptr<const ServedTool>, std::string> compile_served_tool(json::Value definition,
                                                                                  bool schema_optional = true);

struct ListedTool {
  std::shared_ptr<const ServedTool> tool;
  std::string digest;  // of the definition, key order aside

  static ListedTool of(std::shared_ptr<const ServedTool> tool);
};

// What one server listed, compiled.
struct Listing {
  std::vector<ListedTool> tools;
  std::map<std::string, std::string> withheld;  // name, and why
  std::string digest;                           // of the tools' bytes
};

std::size_t size_of_pages(std::span<const mcp::Reply> pages);
std::string listing_digest(std::span<const mcp::Reply> pages);
// Tools that `earlier` has with the same bytes are not compiled again.
Listing compile_listing(std::span<const mcp::Reply> pages, const config::Server& server,
                        const Listing* earlier = nullptr);

// The pages of `tools/list`; none for a server without tools. An error reply is a failure.
transport::Task<upstream::Outcome<std::vector<mcp::Reply>>> list_tool_pages(upstream::Link& link,
                                                                            std::string_view server_name,
                                                                            upstream::Request request = {});
upstream::Failure listing_failure(std::string_view server_name, const std::exception& thrown);

// A listing as callers get it: each tool in its pinned form.
struct Catalog {
  struct Entry {
    std::shared_ptr<const ServedTool> tool;
    policy::PinStatus pin = policy::PinStatus::accepted;
    std::string digest;  // of what the server lists now
  };

  std::shared_ptr<const Listing> listing;
  std::string instructions;  // that the server gave with it
  std::uint64_t pins_version = 0;
  std::vector<Entry> entries;
  std::unordered_map<std::string_view, std::size_t> positions;

  [[nodiscard]] const Entry* find(std::string_view name) const {
    const auto position = positions.find(name);
    return position == positions.end() ? nullptr : &entries[position->second];
  }
};

}  // namespace mcpgate::servers
