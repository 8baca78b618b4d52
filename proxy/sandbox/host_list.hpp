#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proxy/config/sandbox.hpp"

namespace mcpgate::sandbox {

// One host, as from config::normal_host, and one port.
using Destination = config::HostPattern;

// Decides where a server may connect.
class HostList {
 public:
  struct Passage {
    Destination destination;
    // Whoever owns a name chooses its addresses, so one from DNS must not lead to this machine.
    bool may_lead_here = false;
  };

  // `hosts_file` is the text of /etc/hosts, whose names a program looks up by itself. `any_name` is for installers,
  // which registries send on to other hosts.
  HostList(std::vector<config::HostPattern> patterns, std::string_view hosts_file, bool any_name = false);

  [[nodiscard]] std::optional<Passage> admit(const Destination& wanted) const;

 private:
  [[nodiscard]] bool lists(std::string_view host, std::uint16_t port) const;

  std::vector<config::HostPattern> patterns_;
  std::multimap<std::string, std::string> local_names_;  // by address
  bool any_name_;
};

// Loopback, and link-local addresses, where clouds hand out credentials.
bool leads_here(std::string_view address);

}  // namespace mcpgate::sandbox
