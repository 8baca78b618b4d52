#pragma once

#include "proxy/cli/client_options.hpp"

namespace mcpgate::cli {

// The options with `data` filled in, if they lead to a gateway of this machine. That lets a command load the admin key
// outside a terminal, so it is only for those that do nothing which the user's signals and files could not.
ClientOptions with_own_data_folder(ClientOptions options);

}  // namespace mcpgate::cli
