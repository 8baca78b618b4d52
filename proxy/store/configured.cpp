#include "proxy/store/configured.hpp"

#include "proxy/config/store_url.hpp"
#include "proxy/store/postgres/database.hpp"
#include "proxy/store/sqlite/folder.hpp"

namespace mcpgate::store {

std::unique_ptr<Store> open_configured(const config::Config& config) {
  if (config.store.empty()) return open_sqlite(config.data_folder);
  const auto reread = [file = config.file, first = config.store] {
    const std::optional<std::string> url = config::current_store_url(file);
    return url && config::is_same_store(*url, first) ? url : std::nullopt;
  };
  return open_store(
      postgres::open_backend({config.store, config.master_key, config.credentials.previous_keys, reread}));
}

std::unique_ptr<Connection> open_configured_to_read(const config::Config& config) {
  return config.store.empty() ? sqlite::open_to_read(config.data_folder) : postgres::open_to_read(config.store);
}

}  // namespace mcpgate::store
