#pragma once

#include "mcp/json/reader.hpp"
#include "proxy/api/context.hpp"
#include "proxy/vaults/broker.hpp"

namespace mcpgate::managed {

// Those that say "item" serve a vault or, with a second id in the path, one of its credentials.
transport::Task<api::Answer> create_vault(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> create_credential(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> list_items(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> get_item(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> update_item(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> archive_item(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> delete_item(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> validate_credential(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> reseal(api::Context& context, vaults::Broker& broker);

transport::Task<api::Answer> get_login(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> begin_login(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> finish_login(api::Context& context, vaults::Broker& broker);
transport::Task<api::Answer> forget_login(api::Context& context, vaults::Broker& broker);

// A new session's `vault_ids`. Only an admin may name a vault that belongs to someone else.
std::vector<std::string> read_vault_ids(const api::Context& context, const vaults::Broker& broker, json::Reader& reader,
                                        json::Value list);

}  // namespace mcpgate::managed
