#include <fmt/format.h>

#include "mcp/json/writer.hpp"
#include "proxy/cli/audit_source.hpp"
#include "proxy/cli/gateway_client.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/data_folder.hpp"
#include "proxy/controls/restoring.hpp"
#include "proxy/store/backend.hpp"
#include "proxy/store/configured.hpp"
#include "proxy/store/signing.hpp"

// `audit key`, `audit checkpoint`, `audit erase` and `store restored`.
namespace mcpgate::cli {
namespace {

class AuditKey final : public AuditSource {
 public:
  Exit run() override {
    const std::optional<config::Config> config = local_config();
    if (!config) {
      fmt::print("{}\n", printable(GatewayClient(client_).get("/v1/gateway/audit_key")["key"].string()));
      return Exit::done;
    }
    // A key that is made up here would be that of no log.
    if (config->master_key.empty() && !exists(config->data_folder / "master.key")) {
      throw std::runtime_error(config->data_folder.string() +
                               " holds no master.key; give the --config that sets master_key, or start the gateway");
    }
    fmt::print("{}\n", store::SigningKey(config::master_key(*config)).public_key());
    return Exit::done;
  }
};

class AuditCheckpoint final : public Command {
 public:
  Options options() override { return client_.options(); }

  Exit run() override {
    fmt::print("{}\n", printable_json(GatewayClient(client_).post("/v1/gateway/checkpoints", "{}").root()));
    return Exit::done;
  }

 private:
  ClientOptions client_;
};

class AuditErase final : public Command {
 public:
  Options options() override {
    return Options{{"ID", "The event's id", &id_, true}, {"--note", "Why, for the record", &note_}} + client_.options();
  }

  Exit run() override {
    if (!store::EventId::parse(id_)) throw UsageError("ID: expected an event's id, which starts with sevt_");
    const json::Document reply = GatewayClient(client_).post(fmt::format("/v1/gateway/events/{}/erase", id_),
                                                             json::Object().optional_string("note", note_).take());
    fmt::print("Erased {}. {} records that.\n", id_, printable(reply["event"]["id"].string()));
    if (!reply["purged"].is_true())
      fmt::print(stderr,
                 "A copy is left in the store's files. SQLite's goes when a reader, such as a backup, ends. "
                 "PostgreSQL's stays until its table is rewritten and its WAL is gone.\n");
    return Exit::done;
  }

 private:
  std::string id_;
  std::string note_;
  ClientOptions client_;
};

class StoreRestored final : public Command {
 public:
  Options options() override { return {config_.file_option(), config_.data_option()}; }

  Exit run() override {
    const std::optional<config::Config> config = config_.load();
    if (!config) return Exit::usage;
    store::open_configured_to_read(*config);  // says what is wrong if there is no store
    transport::Loop loop;
    const std::unique_ptr<store::Store> store = store::open_configured(*config);
    loop.run(controls::declare_restored(*store, {}));
    store->close();
    return Exit::done;
  }

 private:
  ConfigOptions config_;
};

}  // namespace

std::unique_ptr<Command> store_restored_command() { return std::make_unique<StoreRestored>(); }
std::unique_ptr<Command> audit_key_command() { return std::make_unique<AuditKey>(); }
std::unique_ptr<Command> audit_checkpoint_command() { return std::make_unique<AuditCheckpoint>(); }
std::unique_ptr<Command> audit_erase_command() { return std::make_unique<AuditErase>(); }

}  // namespace mcpgate::cli
