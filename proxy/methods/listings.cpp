#include "proxy/methods/listings.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <unordered_map>

#include "mcp/json/writer.hpp"
#include "mcp/repair.hpp"
#include "mcp/translate.hpp"
#include "proxy/methods/app_views.hpp"
#include "proxy/methods/relay.hpp"
#include "proxy/servers/names.hpp"
#include "proxy/servers/views.hpp"
#include "transport/gather.hpp"

namespace mcpgate::methods {
namespace {

using namespace std::chrono_literals;
using transport::Clock;
using transport::Task;

constexpr auto listing_time_limit = 9s;

struct ListKind {
  std::string_view method;
  std::string_view key;
  std::string_view capability;
};
constexpr ListKind prompts{"prompts/list", "prompts", "prompts"};
constexpr ListKind resources{"resources/list", "resources", "resources"};
constexpr ListKind templates{"resources/templates/list", "resourceTemplates", "resources"};

struct Source {
  const config::AgentServer* server;
  std::shared_ptr<sessions::HostLink> link;
};

std::vector<Source> sources(const HostRequest& request) {
  std::vector<Source> found;
  for (const config::AgentServer& server : request.servers()) {
    if (may_use(request, server)) found.push_back({&server, request.host->link(*request.snapshot, server)});
  }
  return found;
}

// A server that is failing gets a moment, in case it is back, and no more.
template <typename T>
Task<std::optional<T>> within_patience(std::shared_ptr<sessions::HostLink> link, Task<T> task) {
  const bool failing = !link->shared_server().survey_fault().empty();
  std::vector<Task<T>> tasks;
  tasks.push_back(std::move(task));
  co_return (co_await transport::gather(std::move(tasks), Clock::now() + (failing ? 1s : listing_time_limit))).front();
}

Task<std::shared_ptr<const servers::Catalog>> catalog_of(std::shared_ptr<sessions::HostLink> link,
                                                         std::weak_ptr<sessions::Host> asker) {
  const auto began = Clock::now();
  const bool first = !link->last_catalog();
  const auto catalog = co_await link->list_tools();
  if (!catalog) {
    link->note_failure(catalog.error());
    co_return link->stand_in(catalog.error());
  }
  link->note_success();
  const std::shared_ptr<sessions::Host> host = asker.lock();
  if (host && first && Clock::now() - began >= listing_time_limit)
    host->notify_host(link->local_name(), "notifications/tools/list_changed", {});
  co_return *catalog;
}

Task<std::vector<mcp::Reply>> pages_of(std::shared_ptr<sessions::HostLink> link, ListKind kind) {
  co_await link->shared_server().await_survey();
  const auto greeting = link->shared_server().greeting();
  if (!greeting || !greeting->capabilities[kind.capability]) co_return std::vector<mcp::Reply>();
  auto pages = co_await link->upstream().list({.method = kind.method});
  if (!pages) {
    link->note_failure(pages.error());
    co_return std::vector<mcp::Reply>();
  }
  for (mcp::Reply& page : *pages) page = link->shown(std::move(page));
  if (kind.key == prompts.key) co_return *std::move(pages);
  const bool is_template = kind.key == templates.key;
  auto& known = is_template ? link->template_prefixes : link->resource_uris;
  known.clear();
  for (const mcp::Reply& page : *pages) {
    for (const json::Value item : page.body[kind.key].elements()) {
      const std::string_view uri = item[is_template ? "uriTemplate" : "uri"].string();
      known.emplace(is_template ? uri.substr(0, uri.find('{')) : uri);
    }
  }
  co_return *std::move(pages);
}

template <typename T, typename Fetch>
Task<std::vector<std::optional<T>>> from_each(const std::vector<Source>& asked, Fetch fetch) {
  std::vector<Task<std::optional<T>>> tasks;
  tasks.reserve(asked.size());
  for (const Source& source : asked) tasks.push_back(within_patience<T>(source.link, fetch(source.link)));
  std::vector<std::optional<T>> results;
  for (auto& result : co_await transport::gather(std::move(tasks), Clock::now() + listing_time_limit + 1s))
    results.push_back(std::move(result).value_or(std::nullopt));
  co_return results;
}

// Items by their name on /mcp. A name that two of them would have goes to neither.
class NamedItems {
 public:
  void add(std::string name, std::string json) {
    ++uses_[name];
    items_.emplace_back(std::move(name), std::move(json));
  }

  mcp::Reply reply(std::string_view key) {
    json::Array listed;
    for (const auto& [name, json] : items_) {
      if (uses_[name] == 1) listed.raw(json);
    }
    return mcp::Reply::result(json::Object().raw(key, listed.take()).take());
  }

 private:
  std::vector<std::pair<std::string, std::string>> items_;
  std::unordered_map<std::string, int> uses_;
};

std::string shown_tool(const HostRequest& request, const servers::ServedTool& tool, mcp::Revision listed_in) {
  const json::Value definition = tool.repaired.root();
  return is_modern(request.host->revision()) ? std::string(definition.raw()) : mcp::legacy_tool(definition, listed_in);
}

Task<std::shared_ptr<const servers::Catalog>> last_catalog_of(std::shared_ptr<sessions::HostLink> link) {
  co_return link->last_catalog();
}

Task<std::vector<ServerTools>> tools_of_each(HostRequest& request, bool afresh) {
  const std::vector<Source> asked = sources(request);
  const auto catalogs = co_await from_each<std::shared_ptr<const servers::Catalog>>(asked, [&](const auto& link) {
    return afresh || !link->last_catalog() ? catalog_of(link, request.host) : last_catalog_of(link);
  });
  std::vector<ServerTools> found;
  for (std::size_t index = 0; index < asked.size(); ++index) {
    const auto& [server, link] = asked[index];
    if (auto catalog = catalogs[index].value_or(link->last_catalog()))
      found.push_back({server, std::move(catalog), link->listed_in()});
  }
  co_return found;
}

mcp::Reply combined_tools(const HostRequest& request, const std::vector<ServerTools>& listed) {
  const ViewAddresses views(listed);
  NamedItems tools;
  for (const auto& [server, catalog, listed_in] : listed) {
    for (const servers::Catalog::Entry& entry : catalog->entries) {
      if (!server->toolset.setting(entry.tool->name).enabled) continue;
      json::Document shown = entry.tool->repaired;
      if (std::string text = shown_tool(request, *entry.tool, listed_in); text != shown.root().raw())
        shown = json::Document::trusted(std::move(text));
      const std::string_view view = servers::view_of(shown.root());
      if (const std::string address = views.of(*server, view); address != view)
        shown = json::Document::trusted(servers::with_view(shown.root(), address));
      const std::string name = servers::combined_name(*server, entry.tool->name);
      tools.add(name, json::splice(shown.root(), {{"name", json::quote(name)}}));
    }
  }
  return tools.reply("tools");
}

Task<mcp::Reply> list_combined_tools(HostRequest& request) {
  co_return combined_tools(request, co_await tools_of_each(request, true));
}

// Adds a prompt, resource or template in a form that hosts accept, or else leaves it out and says so.
void add_item(NamedItems& items, const config::AgentServer& server, ListKind kind, json::Value item,
              std::set<std::string_view>& uris) {
  const std::string_view key = kind.key == prompts.key ? "name" : kind.key == templates.key ? "uriTemplate" : "uri";
  const std::optional<std::string> repaired =
      kind.key == prompts.key ? mcp::repaired_prompt(item) : mcp::repaired_resource(item, key);
  if (!repaired) {
    spdlog::debug("server {}: an entry of {} is malformed, and is left out on /mcp", server.name, kind.method);
  } else if (kind.key == prompts.key) {
    const std::string name = servers::combined_name(server, item[key].string());
    items.add(name, json::splice(json::Document::trusted(*repaired).root(), {{"name", json::quote(name)}}));
  } else if (uris.insert(item[key].string()).second) {
    items.add(std::string(item[key].string()), *repaired);
  }
}

Task<mcp::Reply> list_one_servers_tools(HostRequest& request, const config::AgentServer& server) {
  if (server.toolset.closed()) co_return mcp::Reply::result(R"({"tools":[]})");
  if (auto refusal = access_refusal(request, server)) co_return *std::move(refusal);
  sessions::HostLink& link = request.route_to(server);
  upstream::Request outbound = request.upstream_request();
  // Other callers may join this listing, so one caller's cancel must not end it.
  outbound.cancellation = nullptr;
  const auto catalog = co_await link.list_tools(std::move(outbound));
  const std::shared_ptr<const servers::Catalog> shown = catalog ? *catalog : link.stand_in(catalog.error());
  if (!shown) co_return failure_reply(link, catalog.error());
  if (catalog && !link.listing_extras()) co_return mcp::Reply::error(mcp::code::method_not_found, "Method not found");
  json::Array tools;
  for (const servers::Catalog::Entry& entry : shown->entries) {
    if (server.toolset.setting(entry.tool->name).enabled) tools.raw(shown_tool(request, *entry.tool, link.listed_in()));
  }
  if (catalog) link.note_success();
  if (const auto greeting = link.upstream().greeting()) request.reply_revision = greeting->revision;
  co_return mcp::Reply::result(json::splice(link.listing_extras(), {{"tools", tools.take()}}));
}

std::optional<mcp::Reply> foreign_cursor(const HostRequest& request) {
  if (request.params()["cursor"].string().empty()) return {};
  return mcp::Reply::error(mcp::code::invalid_params, "Invalid cursor: this list has one page.");
}

}  // namespace

Task<std::vector<ServerTools>> known_tools(HostRequest& request) { return tools_of_each(request, false); }

Task<mcp::Reply> list_tools(HostRequest& request) {
  if (auto error = foreign_cursor(request)) co_return *std::move(error);
  co_return co_await (request.combined() ? list_combined_tools(request)
                                         : list_one_servers_tools(request, request.servers().front()));
}

Task<mcp::Reply> list_items(HostRequest& request) {
  if (!request.combined()) co_return co_await relay(request, request.servers().front());
  if (auto error = foreign_cursor(request)) co_return *std::move(error);
  const std::array kinds{prompts, resources, templates};
  const ListKind kind = *std::ranges::find(kinds, request.message.method, &ListKind::method);
  const std::vector<Source> asked = sources(request);
  const auto listed =
      co_await from_each<std::vector<mcp::Reply>>(asked, [&](const auto& link) { return pages_of(link, kind); });
  NamedItems items;
  std::set<std::string_view> uris;
  for (std::size_t index = 0; index < asked.size(); ++index) {
    for (const mcp::Reply& page : listed[index] ? std::span(*listed[index]) : std::span<const mcp::Reply>()) {
      for (const json::Value item : page.body[kind.key].elements())
        add_item(items, *asked[index].server, kind, item, uris);
    }
  }
  co_return items.reply(kind.key);
}

Task<> learn_resources(HostRequest& request) {
  const std::vector<Source> asked = sources(request);
  for (const ListKind& kind : {resources, templates}) {
    co_await from_each<std::vector<mcp::Reply>>(asked, [&](const auto& link) { return pages_of(link, kind); });
  }
}

}  // namespace mcpgate::methods
