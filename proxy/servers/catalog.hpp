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

struct ListedTool {
  std::shared_ptr<const policy::Tool> tool;
  std::string digest;  // of the definition, key order aside

  static ListedTool of(std::shared_ptr<const policy::Tool> tool);
};

// What one server listed, compiled.
struct Listing {
  std::vector<ListedTool> tools;
  std::map<std::string, std::string> withheld;  // name, and why
  std::string digest;                           // of the tools' bytes
};

std::string listing_digest(std::span<const mcp::Reply> pages);
// Tools that `earlier` has with the same bytes are not compiled again.
Listing compile_listing(std::span<const mcp::Reply> pages, const Listing* earlier = nullptr);

// The pages of `tools/list`; none for a server without tools. An error reply is a failure.
transport::Task<upstream::Outcome<std::vector<mcp::Reply>>> list_tool_pages(upstream::Link& link,
                                                                            std::string_view server_name,
                                                                            upstream::Request request = {});
upstream::Failure listing_failure(std::string_view server_name, const std::exception& thrown);
// Declares every capability that the server's settings relay, since some servers list their tools by them.
upstream::ClientProfile survey_profile(const config::Server& server);

// A listing as callers get it: each tool in its pinned form.
struct Catalog {
  struct Entry {
    std::shared_ptr<const policy::Tool> tool;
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
