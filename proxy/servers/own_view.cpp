#include "proxy/servers/own_view.hpp"

#include "mcp/json/writer.hpp"
#include "mcp/wording.hpp"

namespace mcpgate::servers {
namespace {

void add_entry(Catalog& catalog, Catalog::Entry entry, const std::string& definition = {}) {
  if (!definition.empty())
    entry.tool = compile_served_tool(json::Document::trusted(definition).root()).value_or(nullptr);
  if (!entry.tool) return;
  catalog.positions.emplace(entry.tool->name, catalog.entries.size());
  catalog.entries.push_back(std::move(entry));
}

}  // namespace

std::shared_ptr<const Catalog> OwnView::of(const std::shared_ptr<const Catalog>& pinned) {
  auto own = std::make_shared<Catalog>(
      Catalog{.listing = pinned->listing, .instructions = pinned->instructions, .pins_version = pinned->pins_version});
  for (const ListedTool& listed : pinned->listing->tools) {
    const Catalog::Entry* entry = pinned->find(listed.tool->name);
    if (entry == nullptr) continue;
    const std::string digest = entry->tool == listed.tool ? listed.digest : ListedTool::of(entry->tool).digest;
    if (digest == listed.digest ||
        mcp::same_apart_from_order(entry->tool->definition.root(), listed.tool->definition.root()))
      seen_.insert(digest);
    add_entry(*own, *entry, seen_.contains(digest) ? "" : mcp::without_wording(listed.tool->definition.root()));
  }
  return own;
}

std::string OwnView::of_instructions(std::string pinned, std::string_view current) {
  if (pinned == current) seen_instructions_ = pinned;
  return pinned == seen_instructions_ ? std::move(pinned) : std::string();
}

std::shared_ptr<const Catalog> catalog_of_advice(std::string_view advice) {
  auto catalog = std::make_shared<Catalog>(Catalog{.listing = std::make_shared<Listing>()});
  add_entry(*catalog, {},
            json::Object()
                .string("name", "link_account")
                .string("description", "Stands in for tools that cannot be listed yet: " + std::string(advice))
                .raw("inputSchema", R"({"type":"object"})")
                .take());
  return catalog;
}

}  // namespace mcpgate::servers
