#pragma once

#include "mcp/json/writer.hpp"
#include "proxy/managed/request.hpp"
#include "proxy/vaults/broker.hpp"

// What the routes of vaults and logins share.
namespace mcpgate::managed {

inline constexpr std::string_view vault_prefix = "vlt_";

struct Item {
  vaults::RecordPtr vault;
  vaults::RecordPtr credential;  // null if the path names none

  [[nodiscard]] const vaults::RecordPtr& record() const { return credential ? credential : vault; }
};

// What the path names.
Checked<Item> find_item(const Context& context, const vaults::Broker& broker);

// What a request will write and answer.
struct Plan {
  store::NewEvent event;
  std::vector<vaults::Edit> edits;
  std::string answer;
};

using Planner = std::function<Checked<Plan>(const Context&, const vaults::Broker&)>;

// Plans again if a record changes meanwhile. A plan without edits only answers.
Task<Answer> carry_out(Context& context, vaults::Broker& broker, Planner make_plan);

std::string new_epoch();

}  // namespace mcpgate::managed
