#pragma once

#include <map>
#include <string>

#include "proxy/api/context.hpp"
#include "transport/published.hpp"

namespace mcpgate::api {

// Why the last look for a newer version failed, by FollowedBundle::identity().
using BundleFaults = std::map<std::string, std::string>;

transport::Task<Answer> list_bundles(Context& context, transport::Published<BundleFaults>& faults);

}  // namespace mcpgate::api
