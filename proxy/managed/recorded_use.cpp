#include "proxy/managed/recorded_use.hpp"

namespace mcpgate::managed {

Task<Checked<RecordedUse>> find_use(const Context& context, std::string id) {
  const auto stored = co_await context.store.find(std::move(id));
  if (!stored) co_return std::unexpected(store_failed());
  json::Document event;
  if (*stored && events::kind_of_use((*stored)->type) && !(*stored)->json.empty())
    event = co_await context.scan((*stored)->json.size(), [&] { return json::Document::trusted((*stored)->json); });
  std::optional<events::Use> use = events::Use::of(event.root());
  if (!use || use->kind == events::UseKind::mcp || use->facets.session_id != context.path[0])
    co_return std::unexpected(Answer::error(404, "This session's host has submitted no tool use with this id."));
  co_return RecordedUse{*std::move(use), std::move(event)};
}

Task<Checked<json::Document>> end_of(const Context& context, const events::Use& use) {
  co_await context.journal.flush();
  const events::UseShape& shape = events::shape_of(use.kind);
  const std::string id = use.id.text();
  store::Query query{.after = use.id.seq,
                     .types = {std::string(shape.closing_type), std::string(shape.reported_type), "gateway.dispatched"},
                     .facets = {.session_id = use.facets.session_id, .tool = use.facets.tool}};
  for (bool more = true; more;) {
    const auto page = co_await context.store.read(query);
    if (!page) co_return std::unexpected(store_failed());
    for (const store::Event& stored : page->events) {
      if (!stored.json.contains(id)) continue;
      const json::Document event = json::Document::trusted(stored.json);
      for (const json::Value named :
           {event[shape.closing_key], event[shape.reported_key], event["gateway"]["tool_use_id"]}) {
        if (named.string() == id) co_return event;
      }
    }
    more = page->more;
    query.after = page->read_to;
  }
  co_return json::Document();
}

}  // namespace mcpgate::managed
