#include "proxy/store/postgres/database.hpp"

#include <algorithm>

#include "proxy/store/postgres/member.hpp"
#include "proxy/store/postgres/schema.hpp"
#include "proxy/store/signing.hpp"

namespace mcpgate::store::postgres {
namespace {

using Role = PostgresConnection::Role;

constexpr std::size_t reader_count = 4;

std::runtime_error cannot_open(const std::exception& failure) {
  return std::runtime_error(std::string("cannot open the PostgreSQL store: ") + failure.what());
}

}  // namespace

Access::Access(std::string database_url, std::string_view master_key, std::span<const std::string> earlier_master_keys,
               Address::Reread reread)
    : address(std::make_shared<Address>(std::move(database_url), Address::Purpose::serving, std::move(reread))),
      public_key(SigningKey(master_key).public_key()) {
  for (const std::string& earlier : earlier_master_keys)
    earlier_public_keys.push_back(SigningKey(earlier).public_key());
}

bool Access::knows(std::string_view key) const {
  return key == public_key || std::ranges::count(earlier_public_keys, key) > 0;
}

Backend open_backend(const Access& access, const Limits& limits) {
  try {
    auto writer = std::make_unique<PostgresConnection>(access.address, Role::writer, limits);
    std::unique_ptr<Membership> membership = join(*writer, access, limits);
    Backend backend{.writer = std::move(writer), .membership = std::move(membership)};
    while (backend.readers.size() < reader_count)
      backend.readers.push_back(std::make_unique<PostgresConnection>(access.address, Role::reader, limits));
    return backend;
  } catch (const std::runtime_error& failure) {
    throw cannot_open(failure);
  }
}

std::unique_ptr<Connection> open_to_read(const std::string& url) {
  try {
    auto reader = std::make_unique<PostgresConnection>(std::make_shared<Address>(url, Address::Purpose::reading),
                                                       Role::reader, Limits());
    reader->session().open();
    if (!has_schema(reader->session())) throw std::runtime_error("it is empty");
    return reader;
  } catch (const std::runtime_error& failure) {
    throw cannot_open(failure);
  }
}

}  // namespace mcpgate::store::postgres
