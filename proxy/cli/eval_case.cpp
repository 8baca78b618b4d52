#include "proxy/cli/eval_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mcp/json/writer.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/session_memory.hpp"
#include "proxy/calls/host_tools.hpp"
#include "proxy/config/place.hpp"
#include "proxy/sessions/memories.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::cli {
namespace {

using Added = std::expected<void, std::string>;

class Case {
 public:
  Case(const config::Config& config, const policy::Actor& actor) : config_(config), actor_(actor) {}

  Added add_tool(json::Value definition) {
    const auto server = definition["mcp_server_name"].string();
    if (server.empty() || definition["name"].string().empty()) return std::unexpected("needs mcp_server_name and name");
    if (!tools_.try_emplace({server, definition["name"].string()}, Listed{definition}).second) {
      return std::unexpected("repeats an earlier tool");
    }
    return {};
  }

  Added add_event(json::Value event) {
    const auto type = event["type"].string();
    if (type == "user.message") return add_message(event["content"]);
    if (type == "agent.mcp_tool_use") return add_use(event, &Case::decide_mcp_call);
    if (type == "agent.tool_use" || type == "agent.custom_tool_use") return add_use(event, &Case::decide_host_call);
    if (type == "user.custom_tool_result") return add_result(event, event["custom_tool_use_id"]);
    if (type == "agent.mcp_tool_result") return add_result(event, event["mcp_tool_use_id"]);
    if (type == "agent.tool_result" || type == "user.tool_result") return add_result(event, event["tool_use_id"]);
    // A session's log holds many other events, but a mistyped call must not vanish.
    if (!type.contains('.') || event["input"]) return std::unexpected("has no type that eval knows");
    return {};
  }

  std::string take() { return json::Object().raw("events", decided_.take()).take(); }

 private:
  struct Listed {
    json::Value definition;
    std::shared_ptr<const policy::Tool> compiled() {
      if (!tool) tool = policy::compile_tool(definition);
      return tool->value_or(nullptr);
    }
    std::optional<std::expected<std::shared_ptr<const policy::Tool>, std::string>> tool;
  };

  struct Decided {
    std::shared_ptr<const policy::Tool> tool;
    json::Value input;
    policy::Decision decision;
    bool stated = true;
  };
  using Decider = std::expected<Decided, std::string> (Case::*)(json::Value event, json::Value input);

  Added add_message(json::Value content) {
    if (!content.is_array() && !content.is_string()) return std::unexpected("needs content");
    memory_.add_user_message(content.is_string() ? std::string(content.string()) : sessions::words_of_message(content));
    return {};
  }

  std::expected<Decided, std::string> decide_mcp_call(json::Value event, json::Value input) {
    if (!event["mcp_server_name"].is_string()) return std::unexpected("needs mcp_server_name");
    const std::string_view server_name = event["mcp_server_name"].string();
    policy::Call call{.name = event["name"].string(), .arguments = input, .actor = &actor_, .memory = &memory_};
    const auto known = std::ranges::find(agent_.servers, server_name, &config::AgentServer::name);
    const auto listed = tools_.find({server_name, call.name});
    std::shared_ptr<const policy::Tool> tool;
    if (known != agent_.servers.end() && listed != tools_.end()) {
      tool = listed->second.compiled();
      call.server = known->server->name;
      call.tool = tool.get();
      call.setting = known->toolset.setting(call.name);
      call.place = config::place_of(*known->server, config_.policy.automatic);
    }
    return Decided{tool, input, policy::decide(config_.policy, call)};
  }

  std::expected<Decided, std::string> decide_host_call(json::Value event, json::Value input) {
    const std::string_view cwd = event["gateway"]["cwd"].string();
    if (!cwd.empty() && !cwd.starts_with('/')) return std::unexpected("needs an absolute gateway.cwd");
    const std::string_view name = event["name"].string();
    const std::string folder = cwd.empty() ? "" : policy::collapse_path(cwd);
    const calls::HostTool found = calls::find_host_tool(definition_["tools"], agent_.built_in, name, false);
    policy::Decision decision{.reason = found.refusal(input)};
    if (decision.reason.code.empty()) {
      decision = policy::decide(config_.policy, {.name = name,
                                                 .tool = found.tool.get(),
                                                 .arguments = input,
                                                 .actor = &actor_,
                                                 .setting = found.setting,
                                                 .place = calls::place_of_host(folder, config_.policy.automatic),
                                                 .memory = &memory_});
    }
    return Decided{found.tool, input, decision,
                   found.states_allow() || decision.permission != policy::Permission::allow};
  }

  Added add_use(json::Value event, Decider decide) {
    static const auto no_arguments = json::Document::trusted("{}");
    if (!event["name"].is_string()) return std::unexpected("needs a name");
    const auto call = (this->*decide)(event, event["input"] ? event["input"] : no_arguments.root());
    if (!call) return std::unexpected(call.error());
    const policy::Decision& decision = call->decision;
    const auto reason = policy::reason_json(decision.reason);
    const auto observed = policy::observed_json(decision);
    const auto gateway = json::splice(event["gateway"].is_object() ? event["gateway"] : json::Value(),
                                      {{"reason", reason}, {"observed", observed}});
    const auto permission = call->stated ? json::quote(name_of(decision.permission)) : "";
    decided_.raw(json::splice(event, {{"evaluated_permission", permission},
                                      {"evaluation", call->stated ? policy::evaluation_json(decision) : ""},
                                      {"gateway", gateway}}));
    calls_[event["id"].raw()] = *call;
    return {};
  }

  Added add_result(json::Value event, json::Value id) {
    const auto found = calls_.find(id.raw());
    if (found == calls_.end()) return std::unexpected("is the result of no earlier call");
    if (const auto& call = found->second; call.tool != nullptr) {
      memory_.add_result(*call.tool, call.input, event, *config_.policy.secrets);
    }
    return {};
  }

  const config::Config& config_;
  const policy::Actor& actor_;
  const config::Agent& agent_ = *config_.agents.front();
  const json::Document definition_ = json::Document::trusted(agent_.definition);
  std::map<std::pair<std::string_view, std::string_view>, Listed> tools_;
  std::map<std::string_view, Decided> calls_;
  policy::SessionMemory memory_{transport::random_bytes(16)};
  json::Array decided_;
};

}  // namespace

std::expected<std::string, std::string> evaluate_case(const config::Config& config, const policy::Actor& actor,
                                                      std::string line) {
  const auto document = json::Document::parse(std::move(line), {.max_depth = config.limits.json_depth + 1});
  if (!document) {
    return std::unexpected(fmt::format("{} at byte {}; a case is one JSON object on one line, in UTF-8",
                                       document.error().message, document.error().offset));
  }
  const auto tools = (*document)["tools"];
  if (!(*document)["events"].is_array()) return std::unexpected("expected an object with an array of events");
  if (tools && !tools.is_array()) return std::unexpected("/tools must be an array");

  Case session(config, actor);
  for (const auto& [list, add] : {std::pair("tools", &Case::add_tool), std::pair("events", &Case::add_event)}) {
    std::size_t index = 0;
    for (const auto element : (*document)[list].elements()) {
      if (const auto added = (session.*add)(element); !added) {
        return std::unexpected(fmt::format("/{}/{} {}", list, index, added.error()));
      }
      ++index;
    }
  }
  auto output = session.take();
  json::flatten_lines(output);
  return output;
}

}  // namespace mcpgate::cli
