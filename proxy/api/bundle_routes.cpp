#include "proxy/api/bundle_routes.hpp"

#include "mcp/json/writer.hpp"
#include "proxy/config/followed_bundle.hpp"

namespace mcpgate::api {

transport::Task<Answer> list_bundles(Context& context, transport::Published<BundleFaults>& faults) {
  const std::shared_ptr<const BundleFaults> failing = faults.get();
  json::Array data;
  for (const auto& followed : context.snapshot->config.bundles) {
    const auto fault = failing->find(followed->identity());
    data.raw(json::Object()
                 .string("name", followed->bundle->name)
                 .number("version", followed->bundle->version)
                 .raw("last_error", fault == failing->end() ? "null" : json::quote(fault->second))
                 .take());
  }
  co_return Answer::ok(json::Object().raw("data", data.take()).take());
}

}  // namespace mcpgate::api
