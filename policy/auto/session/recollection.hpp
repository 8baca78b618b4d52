#pragma once

#include <string_view>

#include "policy/auto/project/workbench.hpp"
#include "policy/auto/session/evidence.hpp"
#include "policy/auto/session/intent.hpp"
#include "policy/auto/session/read_secrets.hpp"

namespace mcpgate::policy {

// The contents of a SessionMemory.
struct Recollection {
  explicit Recollection(std::string_view key)
      : fingerprinter(key), intent(fingerprinter), secrets(fingerprinter), bench(fingerprinter) {}

  Fingerprinter fingerprinter;
  Intent intent;
  Evidence evidence;
  ReadSecrets secrets;
  Workbench bench;
};

}  // namespace mcpgate::policy
