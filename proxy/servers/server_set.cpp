#include "proxy/servers/server_set.hpp"

#include "proxy/config/api_agent.hpp"

namespace mcpgate::servers {

ServerSet::ServerSet(Parts parts, store::Store& store, fleet::Fleet& fleet) : parts_(std::move(parts)), store_(store) {
  fleet.mirror({Pins::table, std::bind_front(&ServerSet::follow, this)});
  fleet.mirror({Sightings::table, std::bind_front(&ServerSet::follow, this), fleet::Mirror::Use::among_replicas});
}

SharedPins& ServerSet::pins_of(const std::string& server) {
  return pins_.try_emplace(server, parts_.home, store_, server).first->second;
}

void ServerSet::follow(fleet::Items items, fleet::Source source) {
  bool outdated = false;
  for (const store::News::Item& item : items) {
    const std::size_t end_of_server = item.key.find('\n');
    Pins& own = pins(item.key.substr(0, end_of_server));
    const std::string name = item.key.substr(end_of_server + 1);
    if (item.table == Pins::table) {
      outdated = own.follow(name, item.row, source) || outdated;
    } else if (item.row) {
      own.sightings().follow(name, *item.row, source);
    }
  }
  if (outdated) parts_.lists_changed();
}

ServerMap ServerSet::prepare(const config::Config& config, const ServerMap& running) {
  ServerMap next;
  for (const auto& definition : config::reachable_servers(config)) {
    const auto kept = running.find(definition->name);
    next[definition->name] = kept != running.end() && kept->second->definition() == *definition
                                 ? kept->second
                                 : std::make_shared<SharedServer>(parts_, definition, pins_of(definition->name));
  }
  return next;
}

void ServerSet::switch_over(const config::Config& config, const ServerMap& previous, const ServerMap& next) {
  const auto has = [](const ServerMap& servers, const auto& entry) {
    return servers.contains(entry.first) && servers.at(entry.first) == entry.second;
  };
  for (const auto& entry : next) {
    if (has(previous, entry)) {
      entry.second->follow_credential();
    } else if (!config::is_on_demand(config, entry.first)) {  // those of allow_server_urls wait for their first caller
      entry.second->start();
    }
  }
  for (const auto& entry : previous) {
    if (!has(next, entry)) entry.second->retire();
  }
}

}  // namespace mcpgate::servers
