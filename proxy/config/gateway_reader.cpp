#include "proxy/config/gateway_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "mcp/json/writer.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/audit_reader.hpp"
#include "proxy/config/auto_reader.hpp"
#include "proxy/config/credentials.hpp"
#include "proxy/config/monitoring_reader.hpp"
#include "proxy/config/sign_in_reader.hpp"
#include "proxy/config/upstream_auth_reader.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::config {
namespace {

using Secrecy = Expander::Secrecy;

constexpr double instant = 0.001;
constexpr double day = 86400;
constexpr double year = 365 * day;
constexpr std::size_t million = 1000000;

void read_seconds(Reader& reader, json::Value value, double least, double most, Seconds& target) {
  target = Seconds(reader.number(value, least, most).value_or(target.count()));
}

void read_count(Reader& reader, json::Value value, std::size_t least, std::size_t most, std::size_t& target) {
  target = reader.count(value, least, most).value_or(target);
}

Approvals read_approvals(Reader& reader, json::Value object) {
  Fields fields(reader, object);
  Approvals approvals;
  read_seconds(reader, fields["hold_seconds"], 0, day, approvals.hold);
  read_seconds(reader, fields["hold_seconds_with_progress"], 0, day, approvals.hold_with_progress);
  read_seconds(reader, fields["ask_ttl_seconds"], instant, year, approvals.ask_ttl);
  read_seconds(reader, fields["grant_ttl_seconds"], instant, year, approvals.grant_ttl);
  read_count(reader, fields["open_asks_per_principal"], 1, million, approvals.open_asks_per_principal);
  approvals.in_host = reader.flag(fields["in_host"], false);
  return approvals;
}

Limits read_limits(Reader& reader, json::Value object) {
  Fields fields(reader, object);
  Limits limits;
  read_count(reader, fields["message_bytes"], 256, std::size_t{1} << 30U, limits.message_bytes);
  limits.buffered_bytes = std::max(limits.buffered_bytes, 4 * limits.message_bytes);
  read_count(reader, fields["buffered_bytes"], limits.message_bytes, std::size_t{1} << 40U, limits.buffered_bytes);
  read_count(reader, fields["json_depth"], 4, 1000, limits.json_depth);
  read_seconds(reader, fields["call_timeout_seconds"], instant, 7 * day, limits.call_timeout);
  read_seconds(reader, fields["session_idle_seconds"], instant, year, limits.session_idle);
  // A server written for Node or Python takes about half of this.
  constexpr std::size_t memory_for_a_process = std::size_t{128} << 20U;
  limits.stdio_processes = std::clamp<std::size_t>(transport::usable_memory() / memory_for_a_process, 16, 4096);
  read_count(reader, fields["stdio_processes"], 1, million, limits.stdio_processes);
  read_count(reader, fields["sessions"], 1, 100 * million, limits.sessions);
  read_seconds(reader, fields["drain_seconds"], 0, day, limits.drain);
  return limits;
}

Key read_key(Reader& reader, Expander& expander, json::Value entry, const Config& config) {
  Fields fields(reader, entry);
  Key key = read_key_terms(reader, fields, config);
  const auto secret = expander.text(fields.required("key"), Secrecy::credential);
  if (secret && !is_sendable_key(*secret)) {
    reader.fault(fields["key"], secret->empty() ? "the key is empty" : "a key is visible ASCII, without spaces");
  }
  key.secret = secret.value_or("");
  if (!key.secret.empty() && key.is_guessable() && !is_loopback(config.listen.host)) {
    reader.fault(fields["key"],
                 "beyond loopback, a key needs at least 16 characters; `openssl rand -hex 24` makes one");
  }
  return key;
}

Auth read_auth(Reader& reader, Expander& expander, json::Value object, const Config& config) {
  Fields fields(reader, object);
  Auth auth{.anonymous = reader.flag(fields["anonymous"], false)};
  if (auth.anonymous && !is_loopback(config.listen.host)) {
    reader.fault(fields["anonymous"],
                 fmt::format("only allowed on a loopback address, and {} is not one", config.listen.host));
  }
  auth.oidc = read_oidc(reader, expander, fields["oidc"], config);

  std::set<std::string> names;
  std::set<std::string> secrets;
  for (const json::Value entry : reader.elements(fields["keys"])) {
    const Key& key = auth.keys.emplace_back(read_key(reader, expander, entry, config));
    if (!key.name.empty() && !names.insert(key.name).second) reader.fault(entry["name"], "another key has this name");
    if (!key.secret.empty() && !secrets.insert(key.secret).second)
      reader.fault(entry["key"], "another key has this value");
  }
  return auth;
}

std::optional<Address> read_address(Reader& reader, Expander& expander, json::Value value) {
  const auto text = expander.text(value);
  if (!text) return {};
  auto address = parse_address(*text);
  if (!address) reader.fault(value, "expected HOST:PORT, such as 127.0.0.1:8787 or [::1]:8787");
  return address;
}

std::string read_store(Reader& reader, Expander& expander, json::Value value) {
  const auto url = expander.text(value, Secrecy::credential);
  if (!url) return {};
  if (!url->starts_with("postgresql://") && !url->starts_with("postgres://")) {
    reader.fault(value, "expected a postgresql:// URL; leave this out to use SQLite in the data folder");
  } else if (const std::size_t last = url->rfind('@');
             last != std::string::npos && last != url->find_first_of("@/", url->find("//") + 2)) {
    // Part of the password would be taken for the host, and show in messages.
    reader.fault(value, "write @ as %40 and / as %2F in the user name, the password and parameters");
  }
  return *url;
}

Replicas read_replicas(Reader& reader, Expander& expander, json::Value object) {
  Fields fields(reader, object);
  Replicas replicas{.listen = read_address(reader, expander, fields["listen"])};
  const auto host = expander.text(fields["host"], Secrecy::open, "host");
  if (host &&
      (host->empty() || host->find_first_of("/*@[] ") != std::string::npos || std::ranges::count(*host, ':') == 1)) {
    reader.fault(fields["host"], "expected a host name or an address, without a port or brackets");
  }
  replicas.host = host.value_or("");
  return replicas;
}

void read_reach(Reader& reader, Expander& expander, Fields& gateway, Config& config) {
  config.listen = read_address(reader, expander, gateway["listen"]).value_or(config.listen);
  config.public_url = expander.url(gateway["public_url"]);
  while (config.public_url.ends_with('/')) config.public_url.pop_back();

  for (const json::Value value : reader.elements(gateway["allowed_hosts"])) {
    const auto host = expander.text(value, Secrecy::open, "host");
    if (host && (host->empty() || host->find_first_of("/* ") != std::string::npos)) {
      reader.fault(value, "expected HOST or HOST:PORT");
    }
    config.allowed_hosts.push_back(host.value_or(""));
  }
  for (const json::Value value : reader.elements(gateway["allowed_origins"])) {
    std::string origin = expander.text(value).value_or("http://unset");
    if (origin.ends_with('/')) origin.pop_back();
    if (!origin.contains("://") || std::ranges::count(origin, '/') != 2 || origin.contains('*')) {
      reader.fault(value, "expected an origin, such as https://app.example.com");
    }
    config.allowed_origins.push_back(std::move(origin));
  }
}

}  // namespace

void read_gateway(Reader& reader, Expander& expander, Fields& gateway, const std::optional<Address>& listen,
                  Config& config) {
  read_reach(reader, expander, gateway, config);
  config.listen = listen.value_or(config.listen);
  config.tls = read_listener_tls(reader, expander, gateway, config);
  read_count(reader, gateway["threads"], 0, 256, config.threads);
  const std::string_view level =
      reader.keyword(gateway["log_level"], {"trace", "debug", "info", "warn", "error", "off"});
  if (!level.empty()) config.log_level = level;

  config.store = read_store(reader, expander, gateway["store"]);
  config.replicas = read_replicas(reader, expander, gateway["replicas"]);
  if (gateway["store"] && !gateway["master_key"])
    reader.fault(gateway["store"], "a PostgreSQL store needs gateway.master_key, the same on every replica");
  const auto master_key = expander.text(gateway["master_key"], Secrecy::credential);
  if (master_key && master_key->size() < 16) reader.fault(gateway["master_key"], "must be at least 16 characters long");
  config.master_key = master_key.value_or("");
  config.credentials = read_stored_credentials(reader, expander, gateway["credentials"]);

  config.audit = read_audit(reader, expander, gateway["audit"], config.data_folder);
  config.auth = read_auth(reader, expander, gateway["auth"], config);
  config.approvals = read_approvals(reader, gateway["approvals"]);
  config.limits = read_limits(reader, gateway["limits"]);
  config.monitoring = read_monitoring(reader, expander, gateway);
  config.policy.automatic = read_auto(reader, expander, gateway["auto"], config);
  for (const json::Value url : reader.elements(gateway["allow_server_urls"])) {
    config.allow_server_urls.push_back(expander.url(url));
  }
}

}  // namespace mcpgate::config
