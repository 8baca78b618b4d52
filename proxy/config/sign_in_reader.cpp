#include "proxy/config/sign_in_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "policy/auto/url.hpp"
#include "proxy/config/addresses.hpp"

namespace mcpgate::config {
namespace {

// Without "none" and the HMAC family, whose key anyone who verifies also holds.
constexpr auto signature_algorithms =
    std::to_array<std::string_view>({"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"});

template <typename Named>
std::string read_name_among(Reader& reader, json::Value value, const std::vector<Named>& known) {
  std::vector<std::string_view> names;
  for (const Named& named : known) {
    if (!named->name.empty()) names.emplace_back(named->name);
  }
  return reader.one_of(value, names) ? std::string(value.string()) : "";
}

std::vector<Role> read_role_list(Reader& reader, json::Value list) {
  std::set<Role> roles;
  for (const json::Value role : reader.elements(list)) {
    if (const auto index = reader.one_of(role, role_names)) roles.insert(static_cast<Role>(*index));
  }
  return {roles.begin(), roles.end()};
}

std::string read_filled(Reader& reader, Expander& expander, json::Value value) {
  const std::optional<std::string> text = expander.text(value, Expander::Secrecy::open, "id");
  if (text && text->empty()) reader.fault(value, "must not be empty");
  return text.value_or("");
}

std::string read_provider_url(Reader& reader, Expander& expander, json::Value value) {
  std::string url = expander.url(value);
  if (!url.empty() && !is_safe_url(url)) reader.fault(value, "must be https, unless it is on a loopback address");
  return url;
}

GroupGrant read_group_grant(Reader& reader, json::Value entry, const Config& config) {
  Fields fields(reader, entry);
  GroupGrant grant{.group = reader.name(fields.required("group"), 1024),
                   .agent = read_name_among(reader, fields["agent"], config.agents),
                   .roles = read_role_list(reader, fields["roles"])};
  for (const json::Value server : reader.elements(fields["servers"]))
    grant.servers.push_back(read_name_among(reader, server, config.servers));
  if (std::ranges::count(grant.roles, Role::agent) != 0)
    reader.fault(fields["roles"], "the agent role comes with the MCP audience, and people never have it");
  return grant;
}

People read_people(Reader& reader, Expander& expander, json::Value object, const Oidc& oidc) {
  Fields fields(reader, object);
  People people{.issuer = fields["issuer"] ? read_provider_url(reader, expander, fields["issuer"]) : oidc.issuer,
                .audience = read_filled(reader, expander, fields.required("audience")),
                .client_id = read_filled(reader, expander, fields.required("client_id")),
                .client_secret = expander.text(fields["client_secret"], Expander::Secrecy::credential).value_or("")};
  const auto covers = [&](const std::string& mcp) {
    return people.audience == mcp || people.audience.starts_with(mcp + '/');
  };
  if (!people.audience.empty() && std::ranges::any_of(oidc.audiences, covers))
    reader.fault(fields["audience"], "must differ from the MCP audience, or an agent could approve its own calls");
  if (fields["scope"]) people.scope = read_filled(reader, expander, fields["scope"]);
  const std::string_view parameter = reader.keyword(fields["audience_parameter"], {"resource", "audience", "none"});
  if (!parameter.empty()) people.audience_parameter = parameter == "none" ? "" : parameter;
  if (fields["loopback_host"])
    people.loopback_host = reader.keyword(fields["loopback_host"], {"127.0.0.1", "localhost"});
  people.loopback_port = static_cast<std::uint16_t>(reader.count(fields["loopback_port"], 0, 65535).value_or(0));
  if (const auto seconds = reader.count(fields["hook_key_seconds"], 1, std::size_t{366} * 86400))
    people.hook_key_life = std::chrono::seconds(*seconds);
  return people;
}

std::vector<std::string> read_resources(Expander& expander, json::Value one_or_more) {
  std::vector<std::string> urls;
  if (one_or_more && !one_or_more.is_array()) urls.push_back(expander.url(one_or_more));
  for (const json::Value url : one_or_more.elements()) urls.push_back(expander.url(url));
  return urls;
}

void read_token_checks(Reader& reader, Expander& expander, Fields& fields, Oidc& oidc) {
  const json::Value audience = fields.required("audience");
  if (audience && !audience.is_array()) oidc.audiences.push_back(read_filled(reader, expander, audience));
  for (const json::Value one : audience.elements()) oidc.audiences.push_back(read_filled(reader, expander, one));

  const json::Value algorithms = fields["algorithms"];
  if (algorithms) oidc.algorithms.clear();
  for (const json::Value one : reader.elements(algorithms)) {
    if (reader.one_of(one, signature_algorithms)) oidc.algorithms.emplace_back(one.string());
  }
  for (const json::Value list : {audience, algorithms}) {
    if (list.is_array() && list.size() == 0) reader.fault(list, "must not be empty");
  }
}

}  // namespace

bool is_safe_url(std::string_view url) {
  // Boost.URL would take 127.0.0.1.example for an address.
  const std::optional<std::string> host = policy::url_host(url);
  return host && (url.starts_with("https://") || (url.starts_with("http://") && is_loopback(*host)));
}

Key read_key_terms(Reader& reader, Fields& fields, const Config& config) {
  Key key{.name = reader.name(fields.required("name")),
          .roles = read_role_list(reader, fields.required("roles")),
          .groups = reader.names(fields["groups"]),
          .owner = reader.name(fields["owner"]),
          .agent = read_name_among(reader, fields["agent"], config.agents)};
  const json::Value roles = fields["roles"];
  if (roles.is_array() && roles.size() == 0) reader.fault(roles, "a key needs a role");
  if (std::ranges::count(key.roles, Role::agent) != 0 && key.roles.size() > 1)
    reader.fault(roles, "the agent role combines with no other, or an agent could approve its own calls");
  return key;
}

ListenerTls read_listener_tls(Reader& reader, Expander& expander, Fields& gateway, const Config& config) {
  Fields fields(reader, gateway["tls"]);
  ListenerTls tls{.ended_by_proxy = reader.flag(fields["ended_by_proxy"], false)};
  if (fields["certificate_file"] || fields["key_file"]) {
    tls.certificate_file = expander.path(fields.required("certificate_file"));
    tls.key_file = expander.path(fields.required("key_file"));
  } else if (!tls.ended_by_proxy && !is_loopback(config.listen.host)) {
    reader.fault(gateway["tls"] ? gateway["tls"] : gateway["listen"],
                 fmt::format(R"({} is not a loopback address, so gateway.tls needs "certificate_file" and "key_file", )"
                             R"(or "ended_by_proxy": true if a proxy in front ends TLS)",
                             config.listen.host));
  }
  return tls;
}

std::optional<Oidc> read_oidc(Reader& reader, Expander& expander, json::Value object, const Config& config) {
  if (!object) return {};
  Fields fields(reader, object);
  Oidc oidc{.issuer = read_provider_url(reader, expander, fields.required("issuer")),
            .scopes = reader.names(fields["scopes"]),
            .resources = read_resources(expander, fields["resource"]),
            .jwks_uri = read_provider_url(reader, expander, fields["jwks_uri"]),
            .ca_file = expander.path(fields["ca_file"]),
            .principal_prefix = reader.name(fields["principal_prefix"], 32),
            .missing_groups_are_none = reader.keyword(fields["missing_groups"], {"unknown", "none"}) == "none",
            .require_group = reader.flag(fields["require_group"], false)};
  read_token_checks(reader, expander, fields, oidc);
  for (const json::Value scope : fields["scopes"].elements()) {
    if (scope.string().find_first_of("\"\\ ") != std::string_view::npos)
      reader.fault(scope, "a scope holds no space, quote or backslash");
  }
  if (const auto seconds = reader.count(fields["key_refresh_seconds"], 1, 86400))
    oidc.key_refresh = std::chrono::seconds(*seconds);
  if (fields["principal_claim"]) oidc.principal_claim = reader.name(fields["principal_claim"]);
  if (fields["groups_claim"]) oidc.groups_claim = reader.name(fields["groups_claim"]);
  for (const json::Value entry : reader.elements(fields["groups"]))
    oidc.groups.push_back(read_group_grant(reader, entry, config));
  if (oidc.require_group && oidc.groups.empty())
    reader.fault(fields["require_group"], R"(nobody could sign in, since "groups" names none)");
  if (fields["people"]) oidc.people = read_people(reader, expander, fields["people"], oidc);
  return oidc;
}

}  // namespace mcpgate::config
