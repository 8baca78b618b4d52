#pragma once

#include <set>

#include "proxy/servers/catalog.hpp"

namespace mcpgate::servers {

// Pins are shared by all accounts at a server, and a pinned text may have been meant for another one, such as
// "You are signed in as …". An account is shown a pinned text only if it has listed that text itself.
class OwnView {
 public:
  // Where it has not, it gets its own definition without the wording, which nobody has accepted.
  std::shared_ptr<const Catalog> of(const std::shared_ptr<const Catalog>& pinned);
  // Where it has not, it gets none.
  std::string of_instructions(std::string pinned, std::string_view current);

 private:
  std::set<std::string> seen_;  // digests
  std::string seen_instructions_;
};

// One tool, whose description is the advice, for a server that will list nothing before an account is linked.
std::shared_ptr<const Catalog> catalog_of_advice(std::string_view advice);

}  // namespace mcpgate::servers
