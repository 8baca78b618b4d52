#include "proxy/config/server_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/credentials.hpp"
#include "proxy/config/project.hpp"
#include "proxy/config/upstream_auth_reader.hpp"
#include "transport/http.hpp"

namespace mcpgate::config {
namespace {

using Secrecy = Expander::Secrecy;

constexpr auto own_headers = std::to_array<std::string_view>(
    {"Content-Length", "Transfer-Encoding", "Connection", "Mcp-Session-Id", "Mcp-Method", "Mcp-Name"});

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || punctuation.contains(letter);
  });
}

}  // namespace

StringMap read_headers(Reader& reader, Expander& expander, json::Value object) {
  StringMap headers;
  std::set<std::string> folded_names;
  for (const json::Member header : reader.members(object)) {
    const auto is_this = [&](std::string_view name) { return transport::equal_ignoring_case(name, header.key); };
    if (!is_made_of(header.key, "!#$%&'*+-.^_`|~")) reader.fault(header.key_value(), "not a valid header name");
    if (std::ranges::any_of(own_headers, is_this))
      reader.fault(header.key_value(), "the gateway sets this header itself");
    if (!folded_names.insert(mcp::fold_case(header.key)).second) {
      reader.fault(header.key_value(), "this header is given twice");
    }
    std::string value = expander.text(header.value, Secrecy::hidden, header.key).value_or("");
    if (std::ranges::any_of(value, [](unsigned char byte) { return std::iscntrl(byte) != 0 && byte != '\t'; })) {
      reader.fault(header.value, "a header must not hold line ends or other control characters");
    }
    headers.emplace(header.key, std::move(value));
  }
  return headers;
}

void read_program(Reader& reader, Expander& expander, Fields& fields, Server& server) {
  const auto command = expander.text(fields.required("command"), Secrecy::open, "path");
  if (command == "") reader.fault(fields["command"], "must not be empty");
  server.command = command.value_or("");

  std::string_view previous;
  for (const json::Value argument : reader.elements(fields["args"])) {
    server.args.push_back(
        expander.text(argument, Secrecy::open, label_of_argument(previous, argument.string())).value_or(""));
    previous = argument.string();
  }
  for (const json::Member variable : reader.members(fields["env"])) {
    if (reader.name(variable.key_value()).contains('='))
      reader.fault(variable.key_value(), "a name must not hold \"=\"");
    if (variable.value.is_object() && server.type == Server::Type::stdio) {
      server.vault_env.emplace(variable.key, reader.name(Fields(reader, variable.value).required("vault")));
      continue;
    }
    server.env.emplace(variable.key, expander.text(variable.value, Secrecy::hidden, variable.key).value_or(""));
  }
}

namespace {

void read_url_fields(Reader& reader, Expander& expander, Fields& fields, Server& server) {
  server.url = expander.url(fields.required("url"));
  server.headers = read_headers(reader, expander, fields["headers"]);
  server.auth = read_server_auth(reader, expander, fields["auth"], server);
  Fields tls(reader, fields["tls"]);
  server.ca_file = expander.path(tls["ca_file"]);
  const bool has_identity = tls["certificate_file"] || tls["key_file"];
  if (!has_identity) return;
  server.certificate_file = expander.path(tls.required("certificate_file"));
  server.key_file = expander.path(tls.required("key_file"));
}

void read_stdio_fields(Reader& reader, Expander& expander, Fields& fields, Server& server) {
  server.type = Server::Type::stdio;
  read_program(reader, expander, fields, server);
  if (names_project(server.command))
    reader.fault(fields["command"], R"(must not hold ${project}; give a relative path, and "cwd": "${project}")");
  server.cwd = expander.path(fields["cwd"]);
}

Relay read_relay(Reader& reader, json::Value object) {
  Fields fields(reader, object);
  const Relay usual;
  return {.resources = reader.flag(fields["resources"], usual.resources),
          .prompts = reader.flag(fields["prompts"], usual.prompts),
          .sampling = reader.flag(fields["sampling"], usual.sampling),
          .elicitation = reader.flag(fields["elicitation"], usual.elicitation),
          .apps = reader.flag(fields["apps"], usual.apps),
          .roots = reader.flag(fields["roots"], usual.roots)};
}

void read_shared_fields(Reader& reader, Fields& fields, Server& server) {
  server.shared = reader.keyword(fields["isolation"], {"session", "shared"}) == "shared";
  if (const auto index = reader.one_of(fields["revision"], mcp::revision_names))
    server.revision = static_cast<mcp::Revision>(*index);
  server.observe_validation = reader.keyword(fields["validation"], {"enforce", "observe"}) == "observe";
  server.relay = read_relay(reader, fields["relay"]);
  for (const json::Member extension : reader.members(fields["extensions"])) {
    server.extensions.emplace(reader.name(extension.key_value()), reader.names(extension.value));
    for (const json::Value method : extension.value.elements()) {
      if (method.string().starts_with("tools/")) reader.fault(method, "tool methods cannot be relayed past the policy");
    }
  }
  std::set<std::string> taken;
  for (const json::Member alias : reader.members(fields["aliases"])) {
    const std::string name = reader.name(alias.value, 128);
    if (!name.empty() && !is_made_of(name, "_.-"))
      reader.fault(alias.value, "may hold only letters, digits, _, . and -");
    if (!taken.insert(name).second) reader.fault(alias.value, "this alias is given twice");
    server.aliases.emplace(alias.key, name);
  }
  server.mask_results = reader.flag(fields["mask_results"], server.mask_results);
  server.pin = reader.flag(fields["pin"], server.pin);
  const auto approvers = policy::Approvers::parse(fields["approvers"]);
  if (!approvers) reader.fault(fields["approvers"], approvers.error());
  server.approvers = approvers.value_or(policy::Approvers());
  server.digest_results = reader.keyword(fields["record_results"], {"content", "digest"}) == "digest";
}

std::string destination_of(const Server& server) {
  return server.type == Server::Type::url ? comparable_url(server.url).value_or("")
                                          : json::quote(server.command) + json::string_array(server.args);
}

// A program that is given another environment or folder serves other data.
bool has_same_surroundings(const Server& entry, const Server& known) {
  const bool same_env =
      (entry.env.empty() && entry.vault_env.empty()) || (entry.env == known.env && entry.vault_env == known.vault_env);
  return same_env && (entry.cwd.empty() || entry.cwd == known.cwd);
}

// Whether each setting that the entry states is the known server's too.
bool agrees(const Server& entry, json::Value stated, const Server& known) {
  const auto same = [&](std::string_view key, auto... members) {
    return !stated[key] || stated[key].is_null() || ((entry.*members == known.*members) && ...);
  };
  return same("headers", &Server::headers) && same("auth", &Server::auth) &&
         same("tls", &Server::ca_file, &Server::certificate_file, &Server::key_file) &&
         same("sandbox", &Server::sandbox) && same("isolation", &Server::shared) && same("relay", &Server::relay) &&
         same("revision", &Server::revision) && same("validation", &Server::observe_validation) &&
         same("extensions", &Server::extensions) && same("aliases", &Server::aliases) &&
         same("mask_results", &Server::mask_results) && same("pin", &Server::pin) &&
         same("approvers", &Server::approvers) && same("record_results", &Server::digest_results);
}

}  // namespace

std::shared_ptr<const Server> FileServers::identify(Server server, json::Value entry) {
  std::vector<std::shared_ptr<const Server>> candidates;
  if (const auto named = by_any_name_.find(server.name); named != by_any_name_.end()) {
    if (destination_of(server) != destination_of(*named->second) || !has_same_surroundings(server, *named->second)) {
      reader_.fault(entry["name"], fmt::format("{} already names a different server; server names are gateway-wide",
                                               json::quote(server.name)));
      return nullptr;
    }
    candidates = {named->second};
  } else {
    for (auto [known, end] = of_earlier_agents_.equal_range(destination_of(server)); known != end; ++known) {
      if (has_same_surroundings(server, *known->second)) candidates.push_back(known->second);
    }
  }
  if (candidates.empty()) return servers_.emplace_back(std::make_shared<const Server>(std::move(server)));

  const std::string first = json::quote(candidates.front()->name);
  std::erase_if(candidates, [&](const auto& known) { return !agrees(server, entry, *known); });
  if (candidates.size() == 1) return candidates.front();
  reader_.fault(entry, candidates.empty()
                           ? fmt::format("this is the server {} with other settings; leave them out here, or list both "
                                         "servers in one agent",
                                         first)
                           : fmt::format("this could be {} or {}; use one of those names",
                                         json::quote(candidates[0]->name), json::quote(candidates[1]->name)));
  return nullptr;
}

void FileServers::finish_agent() {
  for (const auto& server : std::span(servers_).subspan(of_earlier_agents_.size()))
    of_earlier_agents_.emplace(destination_of(*server), server);
}

DeclaredServer FileServers::read(json::Value entry) {
  const std::size_t faults_before = reader_.faults().size();
  Server server;
  {
    Fields fields(reader_, entry);
    server.name = reader_.name(fields.required("name"));
    reader_.keyword(fields.required("type"), {"url", "stdio"});
    if (entry["type"].string() == "stdio" || (entry["type"].string() != "url" && entry["command"])) {
      expander_.allow_project(true);
      read_stdio_fields(reader_, expander_, fields, server);
      server.sandbox = sandboxes_.read(fields["sandbox"]);
      expander_.allow_project(false);
      server.follows_project = follows_project(server);
      server.needs_project = needs_project(server);
    } else {
      read_url_fields(reader_, expander_, fields, server);
    }
    read_shared_fields(reader_, fields, server);
  }
  DeclaredServer declared{.name = server.name, .shown = expander_.shown(entry)};
  if (reader_.faults().size() == faults_before) declared.server = identify(std::move(server), entry);
  if (declared.server) by_any_name_.emplace(declared.name, declared.server);
  return declared;
}

}  // namespace mcpgate::config
