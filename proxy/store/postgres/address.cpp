#include "proxy/store/postgres/address.hpp"

#include <openssl/x509.h>

#include <filesystem>
#include <map>
#include <utility>

#include "proxy/config/files.hpp"
#include "proxy/store/postgres/libpq.hpp"

namespace mcpgate::store::postgres {
namespace {

using Settings = std::map<std::string, std::string>;

// What the URL sets, over what libpq's environment variables do. Nothing if it is malformed.
std::optional<Settings> settings_of(const std::string& url) {
  PQconninfoOption* const options = LIBPQ(PQconninfoParse)(url.c_str(), nullptr);
  if (options == nullptr) return {};
  Settings settings;
  for (const PQconninfoOption* option = options; option->keyword != nullptr; ++option) {
    if (option->val != nullptr) {
      settings[option->keyword] = option->val;
    } else if (option->envvar != nullptr) {
      settings[option->keyword] = config::environment(option->envvar).value_or("");
    }
  }
  LIBPQ(PQconninfoFree)(options);
  return settings;
}

// libpq looks for roots only in ~/.postgresql/root.crt, and knows "system" only from version 16 on.
bool needs_system_roots(Settings settings) {
  if (settings["sslrootcert"] == "system") return true;
  std::error_code unknown;
  return settings["sslmode"] == "verify-full" && settings["sslrootcert"].empty() && settings["service"].empty() &&
         !std::filesystem::exists(config::environment("HOME").value_or("") + "/.postgresql/root.crt", unknown);
}

}  // namespace

Address::Address(std::string url, Purpose purpose, Reread reread)
    : purpose_(purpose), reread_(std::move(reread)), url_(std::move(url)) {}

bool Address::is_well_formed() const {
  const std::scoped_lock lock(mutex_);
  return settings_of(url_).has_value();
}

Address::Parameters Address::parameters() const {
  const std::scoped_lock lock(mutex_);
  Parameters parameters;
  if (purpose_ == Purpose::serving) parameters.emplace_back("target_session_attrs", "read-write");
  parameters.emplace_back("dbname", url_);
  if (needs_system_roots(settings_of(url_).value_or(Settings()))) {
    parameters.emplace_back(
        "sslrootcert", config::environment(X509_get_default_cert_file_env()).value_or(X509_get_default_cert_file()));
    // Anyone can get a certificate under the system's roots, so the host's name must be checked.
    parameters.emplace_back("sslmode", "verify-full");
  }
  return parameters;
}

bool Address::refresh() {
  const std::optional<std::string> url = reread_ ? reread_() : std::nullopt;
  if (!url || !settings_of(*url)) return false;
  const std::scoped_lock lock(mutex_);
  return std::exchange(url_, *url) != *url;
}

void Address::note_server(std::string server) {
  const std::scoped_lock lock(mutex_);
  if (server != server_) ++switchovers_;
  server_ = std::move(server);
}

}  // namespace mcpgate::store::postgres
