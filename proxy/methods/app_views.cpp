#include "proxy/methods/app_views.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/methods/relay.hpp"
#include "proxy/servers/views.hpp"
#include "transport/url.hpp"

namespace mcpgate::methods {
namespace {

std::string_view view_of_entry(const servers::Catalog::Entry& entry) {
  return servers::view_of(entry.tool->definition.root());
}

mcp::Reply with_address(const mcp::Reply& read, std::string_view own_uri, std::string_view address) {
  json::Array contents;
  for (const json::Value content : read.body["contents"].elements()) {
    const bool is_view = content["uri"].string() == own_uri;
    contents.raw(is_view ? json::splice(content, {{"uri", json::quote(address)}}) : std::string(content.raw()));
  }
  return mcp::Reply::result(json::splice(read.body, {{"contents", contents.take()}}));
}

}  // namespace

ViewAddresses::ViewAddresses(const std::vector<ServerTools>& listed) {
  for (const ServerTools& tools : listed) {
    for (const servers::Catalog::Entry& entry : tools.catalog->entries) {
      const std::string_view uri = view_of_entry(entry);
      if (!uri.empty()) owners_.try_emplace(of(*tools.server, uri), tools.server, std::string(uri));
    }
  }
}

std::string ViewAddresses::of(const config::AgentServer& server, std::string_view own_uri) const {
  std::string address(own_uri);
  for (const Owner* taken = owner(address); taken != nullptr && taken->server != &server; taken = owner(address))
    address.append(address.contains('?') ? "&server=" : "?server=").append(transport::percent_encode(server.name));
  return address;
}

const ViewAddresses::Owner* ViewAddresses::owner(std::string_view address) const {
  const auto found = owners_.find(address);
  return found == owners_.end() ? nullptr : &found->second;
}

transport::Task<std::optional<mcp::Reply>> read_view(HostRequest& request, std::string_view address) {
  if (!address.starts_with("ui://")) co_return std::nullopt;
  const ViewAddresses addresses(co_await known_tools(request));
  const ViewAddresses::Owner* const view = addresses.owner(address);
  if (view == nullptr) co_return std::nullopt;
  if (view->own_uri == address) co_return co_await relay(request, *view->server);
  const mcp::Reply read = co_await relay(request, *view->server, "uri", json::quote(view->own_uri));
  co_return read.body["contents"].is_array() ? with_address(read, view->own_uri, address) : read;
}

transport::Task<std::vector<servers::NameReading>> read_name_from_view(HostRequest& request, std::string_view name) {
  std::vector<servers::NameReading> readings;
  if (!servers::shows_views(json::Document::trusted(request.host->profile().capabilities).root())) co_return readings;
  for (const ServerTools& tools : co_await known_tools(request)) {
    const servers::Catalog::Entry* const entry = tools.catalog->find(name);
    const auto has_view = [](const servers::Catalog::Entry& one) { return !view_of_entry(one).empty(); };
    if (entry != nullptr && servers::is_callable_from_views(entry->tool->definition.root()) &&
        std::ranges::any_of(tools.catalog->entries, has_view))
      readings.push_back({tools.server, std::string(name)});
  }
  co_return readings;
}

}  // namespace mcpgate::methods
