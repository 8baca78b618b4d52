#include "proxy/servers/views.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"

namespace mcpgate::servers {
namespace {

// The extension's first form, which servers still write beside `ui.resourceUri`.
constexpr std::string_view flat_view_key = "ui/resourceUri";

}  // namespace

bool mentions_views(std::span<const mcp::Reply> pages) {
  const auto mentions = [](json::Value tool) { return tool["_meta"]["ui"] || tool["_meta"][flat_view_key]; };
  return std::ranges::any_of(
      pages, [&](const mcp::Reply& page) { return std::ranges::any_of(page.body["tools"].elements(), mentions); });
}

std::string_view view_of(json::Value definition) {
  const json::Value nested = definition["_meta"]["ui"]["resourceUri"];
  return (nested ? nested : definition["_meta"][flat_view_key]).string();
}

std::string with_view(json::Value definition, std::string_view uri) {
  const json::Value meta = definition["_meta"];
  const std::string quoted = json::quote(uri);
  const std::string ui =
      meta["ui"]["resourceUri"] ? json::splice(meta["ui"], {{"resourceUri", quoted}}) : std::string(meta["ui"].raw());
  const std::string_view flat = meta[flat_view_key] ? std::string_view(quoted) : std::string_view();
  return json::splice(definition, {{"_meta", json::splice(meta, {{"ui", ui}, {flat_view_key, flat}})}});
}

bool is_callable_from_views(json::Value definition) {
  const json::Value visibility = definition["_meta"]["ui"]["visibility"];
  return !visibility.is_array() ||
         std::ranges::any_of(visibility.elements(), [](json::Value caller) { return caller.string() == "app"; });
}

}  // namespace mcpgate::servers
