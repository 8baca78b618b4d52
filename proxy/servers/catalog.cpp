#include "proxy/servers/catalog.hpp"

#include "mcp/json/writer.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::servers {

ListedTool ListedTool::of(std::shared_ptr<const policy::Tool> tool) {
  std::string digest = transport::to_hex(transport::sha256({json::canonical(tool->definition.root())}).view());
  return {std::move(tool), std::move(digest)};
}

std::string listing_digest(std::span<const mcp::Reply> pages) {
  transport::Digest digest;
  for (const mcp::Reply& page : pages) digest = transport::sha256({digest.view(), page.body["tools"].raw()});
  return std::string(digest.view());
}

Listing compile_listing(std::span<const mcp::Reply> pages, const Listing* earlier) {
  std::unordered_map<std::string_view, const ListedTool*> compiled;
  if (earlier != nullptr) {
    for (const ListedTool& listed : earlier->tools) compiled.emplace(listed.tool->definition.root().raw(), &listed);
  }
  Listing listing{.digest = listing_digest(pages)};
  std::unordered_map<std::string_view, json::Value> seen;
  for (const mcp::Reply& page : pages) {
    for (const json::Value definition : page.body["tools"].elements()) {
      const std::string_view name = definition["name"].string();
      if (const auto [first, is_new] = seen.emplace(name, definition); !is_new) {
        if (json::canonical(first->second) != json::canonical(definition))
          listing.withheld.emplace(name, "two different tools have this name");
      } else if (const auto known = compiled.find(definition.raw()); known != compiled.end()) {
        listing.tools.push_back(*known->second);
      } else if (auto tool = policy::compile_tool(definition)) {
        listing.tools.push_back(ListedTool::of(*std::move(tool)));
      } else {
        listing.withheld.emplace(name, tool.error());
      }
    }
  }
  std::erase_if(listing.tools, [&](const ListedTool& listed) { return listing.withheld.contains(listed.tool->name); });
  return listing;
}

transport::Task<upstream::Outcome<std::vector<mcp::Reply>>> list_tool_pages(upstream::Link& link,
                                                                            std::string_view server_name,
                                                                            upstream::Request request) {
  request.method = "tools/list";
  auto pages = co_await link.list(std::move(request));
  if (!pages || pages->empty() || !pages->front().is_error) co_return pages;
  const json::Value error = pages->front().body;
  if (error["code"].integer() == mcp::code::method_not_found) co_return std::vector<mcp::Reply>();
  co_return std::unexpected(
      upstream::Failure{.message = "server " + json::quote(server_name) +
                                   " would not list its tools: " + std::string(error["message"].string())});
}

upstream::Failure listing_failure(std::string_view server_name, const std::exception& thrown) {
  return {.message = "the tools of server " + json::quote(server_name) + " cannot be listed: " + thrown.what()};
}

upstream::ClientProfile survey_profile(const config::Server& server) {
  json::Object capabilities;
  if (server.relay.sampling) capabilities.raw("sampling", R"({"tools":{}})");
  if (server.relay.elicitation) capabilities.raw("elicitation", R"({"form":{},"url":{}})");
  if (server.relay.roots) capabilities.raw("roots", R"({"listChanged":true})");
  json::Object extensions;
  for (const auto& [id, methods] : server.extensions) extensions.raw(id, "{}");
  if (!server.extensions.empty()) capabilities.raw("extensions", extensions.take());
  return {.revision = mcp::Revision::v2026_07_28, .capabilities = capabilities.take()};
}

}  // namespace mcpgate::servers
