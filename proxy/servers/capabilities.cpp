#include "proxy/servers/capabilities.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "proxy/servers/views.hpp"

namespace mcpgate::servers {
namespace {

// Empty if none is left.
std::string relayed_extensions(json::Value declared, const config::Server& server, bool with_tasks) {
  json::Object kept;
  bool any = false;
  for (const auto [id, settings] : declared.members()) {
    if (id == tasks_extension ? !with_tasks : !relays_extension(server, id)) continue;
    kept.raw(id, settings.raw());
    any = true;
  }
  return any ? kept.take() : std::string();
}

}  // namespace

std::string relayed_client_capabilities(json::Value declared, mcp::Revision caller, const config::Server& server) {
  json::Object kept;
  for (const auto [name, settings] : declared.members()) {
    const std::string folded = mcp::fold_case(name);
    // A server's requests are relayed one round at a time, so they cannot become tasks of the caller.
    const bool withheld = (folded == "sampling" && !server.relay.sampling) ||
                          (folded == "elicitation" && !server.relay.elicitation) ||
                          (folded == "roots" && !server.relay.roots) || folded == "tasks";
    if (folded == "extensions") {
      kept.optional_raw(name, relayed_extensions(settings, server, is_modern(caller)));
    } else if (!withheld) {
      kept.raw(name, settings.raw());
    }
  }
  return kept.take();
}

std::string relayed_server_capabilities(const upstream::Greeting& greeting, mcp::Revision caller,
                                        const config::Server& server) {
  const json::Value declared = greeting.capabilities;
  const auto kept_if = [&](bool relayed, std::string_view name) {
    return relayed ? declared[name].raw() : std::string_view();
  };
  const bool both_modern = is_modern(caller) && is_modern(greeting.revision);
  const bool both_legacy = !is_modern(caller) && !is_modern(greeting.revision);
  // A reload or an accepted pin changes the list even if the server never does.
  const std::string tools = declared["tools"] ? json::splice(declared["tools"], {{"listChanged", "true"}}) : "";
  return json::splice(declared,
                      {{"tools", tools},
                       {"resources", kept_if(server.relay.resources, "resources")},
                       {"prompts", kept_if(server.relay.prompts, "prompts")},
                       {"completions", kept_if(server.relay.resources || server.relay.prompts, "completions")},
                       {"tasks", kept_if(both_legacy, "tasks")},
                       {"extensions", relayed_extensions(declared["extensions"], server, both_modern)}});
}

bool relays_extension(const config::Server& server, std::string_view id) {
  return server.extensions.contains(id) || (id == apps_extension && server.relay.apps && server.relay.resources);
}

bool relays_extension_method(const config::Server& server, std::string_view method) {
  return std::ranges::any_of(server.extensions,
                             [&](const auto& extension) { return std::ranges::count(extension.second, method) != 0; });
}

bool relays_question(const config::Server& server, std::string_view method) {
  if (method == "sampling/createMessage") return server.relay.sampling;
  if (method == "elicitation/create") return server.relay.elicitation;
  if (method == "roots/list") return server.relay.roots;
  return relays_extension_method(server, method);
}

bool smuggles_roots(const config::Server& server, json::Value input_responses) {
  for (const json::Member response : input_responses.members()) {
    for (const json::Member member : response.value.members()) {
      if (!server.relay.roots && mcp::fold_case(member.key) == "roots") return true;
    }
  }
  return false;
}

}  // namespace mcpgate::servers
