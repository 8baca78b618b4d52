#pragma once

#include "proxy/store/backend.hpp"
#include "proxy/store/postgres/address.hpp"

// The store in a PostgreSQL database. These functions throw with a message that never holds the password.
namespace mcpgate::store::postgres {

struct Access {
  Access(std::string database_url, std::string_view master_key, std::span<const std::string> earlier_master_keys = {},
         Address::Reread reread = {});
  // Whether it is that of the master key, or of an earlier one.
  [[nodiscard]] bool knows(std::string_view key) const;

  std::shared_ptr<Address> address;
  std::string public_key;  // by which the store recognises the master key
  std::vector<std::string> earlier_public_keys;
};

// Creates what is missing, and joins the replicas.
Backend open_backend(const Access& access, const Limits& limits = {});
// Takes no lease and writes nothing.
std::unique_ptr<Connection> open_to_read(const std::string& url);

}  // namespace mcpgate::store::postgres
