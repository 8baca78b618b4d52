#include "proxy/managed/vault_items.hpp"

#include <set>

#include "proxy/managed/vault_routes.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::managed {
namespace {

// A plan that changes a credential also has its vault among its edits.
std::set<std::string> owners_in(const Plan& plan) {
  std::set<std::string> owners;
  for (const vaults::Edit& edit : plan.edits) {
    if (edit.before) vaults::add_owner(owners, edit.before->facts);
    if (!edit.facts.empty()) vaults::add_owner(owners, json::Document::trusted(edit.facts));
  }
  return owners;
}

Task<Answer> carry_out_at_home(Context& context, vaults::Broker& broker, Planner make_plan) {
  constexpr int tries = 32;
  for (int attempt = 0; attempt < tries; ++attempt) {
    const auto plan = make_plan(context, broker);
    if (!plan) co_return plan.error();
    if (plan->edits.empty()) co_return Answer::ok(plan->answer);
    const vaults::Shelf::Status status = co_await broker.shelf_at_home().write(plan->event, plan->edits);
    if (status == vaults::Shelf::Status::conflict) continue;
    if (status != vaults::Shelf::Status::ok) co_return store_failed();
    for (const std::string& owner : owners_in(*plan)) broker.announce(owner);
    co_return Answer::ok(plan->answer);
  }
  co_return Answer::error(409, "It kept changing while this request was handled. Try again.");
}

Task<bool> sync_shelf(vaults::Broker& broker) { co_return co_await broker.shelf_at_home().sync(); }

}  // namespace

std::string new_epoch() { return transport::random_alphanumeric(12); }

Checked<Item> find_item(const Context& context, const vaults::Broker& broker) {
  const vaults::Shelf& shelf = broker.shelf();
  Item item{.vault = context.path[0].starts_with(vault_prefix) ? shelf.find(context.path[0]) : nullptr};
  if (!item.vault) return std::unexpected(Answer::error(404, "There is no vault with this id."));
  if (context.path.size() == 1) return item;
  item.credential = shelf.find(context.path[1]);
  if (!item.credential || item.credential->facts["vault_id"].string() != item.vault->id)
    return std::unexpected(Answer::error(404, "The vault has no credential with this id."));
  return item;
}

Task<Answer> carry_out(Context& context, vaults::Broker& broker, Planner make_plan) {
  return transport::on_loop(broker.home(), carry_out_at_home(context, broker, std::move(make_plan)));
}

std::vector<std::string> read_vault_ids(const Context& context, const vaults::Broker& broker, json::Reader& reader,
                                        json::Value list) {
  constexpr std::size_t most_vaults = 100;
  if (list.size() > most_vaults) {
    reader.fault(list, "there may be at most 100");
    return {};
  }
  const auth::Identity& caller = *context.identity;
  std::vector<std::string> ids;
  for (const json::Value entry : reader.elements(list)) {
    const std::string& id = ids.emplace_back(reader.name(entry));
    const vaults::RecordPtr vault = id.starts_with(vault_prefix) ? broker.shelf().find(id) : nullptr;
    const auto is_callers = [&] {
      const json::Value named = vault->facts["metadata"][vaults::owner_key];
      return (named ? named : vault->facts["gateway"]["creator"]).string() == caller.actor.principal;
    };
    if (!vault || !(caller.may({auth::Role::admin}) || is_callers())) {
      reader.fault(entry, "this key has no vault with this id");
    } else if (vault->archived()) {
      reader.fault(entry, "the vault is archived");
    }
  }
  return ids;
}

Task<Answer> reseal(Context& context, vaults::Broker& broker) {
  if (!co_await transport::on_loop(broker.home(), sync_shelf(broker))) co_return store_failed();
  co_return co_await carry_out(context, broker, [&](const Context& asked, const vaults::Broker&) -> Checked<Plan> {
    Plan plan;
    std::int64_t unreadable = 0;
    for (const vaults::RecordPtr& record : broker.shelf().with_prefix("")) {
      if (!record->secret.root()) {
        ++unreadable;
      } else if (!record->by_current_key) {
        plan.edits.push_back(
            {record->id, record, std::string(record->facts.text()), std::string(record->secret.text())});
      }
    }
    plan.answer = json::Object().number("resealed", std::ssize(plan.edits)).number("unreadable", unreadable).take();
    plan.event = events::authored_event("gateway.credentials_resealed", asked.author(), plan.answer);
    return plan;
  });
}

}  // namespace mcpgate::managed
