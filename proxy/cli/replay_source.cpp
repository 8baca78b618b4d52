#include "proxy/cli/replay_source.hpp"

#include "proxy/cli/gateway_client.hpp"
#include "proxy/servers/pins.hpp"
#include "proxy/store/configured.hpp"
#include "proxy/store/search.hpp"

namespace mcpgate::cli {
namespace {

class ReplayFromGateway final : public ReplaySource {
 public:
  explicit ReplayFromGateway(const ClientOptions& options) : gateway_(options) {}

  void each_tool(const ToolVisitor& visit) override {
    gateway_.each("/v1/gateway/tools", [&](json::Value tool) {
      visit(tool["server"].string(), tool["pinned"].is_object() ? tool["pinned"] : tool["current"]);
      return true;
    });
  }

  void each_event(store::Query query, const EventVisitor& visit) override {
    std::vector<transport::QueryParameter> parameters = {
        {"order", "asc"},
        {"limit", std::to_string(query.limit)},
        {"session_id", query.facets.session_id},
        {"created_at[gte]", query.since ? store::format_time(*query.since) : ""},
        {"created_at[lte]", query.until ? store::format_time(*query.until) : ""}};
    for (const std::string& type : query.types) parameters.push_back({"types[]", type});
    gateway_.each(with_query("/v1/gateway/events", parameters), visit);
  }

 private:
  GatewayClient gateway_;
};

class ReplayFromStore final : public ReplaySource {
 public:
  explicit ReplayFromStore(const config::Config& config) : connection_(store::open_configured_to_read(config)) {}

  void each_tool(const ToolVisitor& visit) override {
    for (store::Row& row : connection_->rows(servers::Pins::table)) {
      // A key with no tool's name holds the server's instructions.
      if (row.key.ends_with('\n')) continue;
      visit(row.key.substr(0, row.key.find('\n')), json::Document::trusted(std::move(row.value)).root());
    }
  }

  void each_event(store::Query query, const EventVisitor& visit) override {
    store::each_match(*connection_, std::move(query), [&](store::Event& event) {
      return visit(json::Document::trusted(std::move(event.json)).root());
    });
  }

 private:
  std::unique_ptr<store::Connection> connection_;
};

}  // namespace

std::unique_ptr<ReplaySource> ReplaySource::open(const ClientOptions& options, const config::Config& draft) {
  if (options.url.empty() && !(options.data.empty() && draft.store.empty()))
    return std::make_unique<ReplayFromStore>(draft);
  return std::make_unique<ReplayFromGateway>(options);
}

}  // namespace mcpgate::cli
