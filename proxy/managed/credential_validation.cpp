#include "proxy/managed/vault_items.hpp"
#include "proxy/managed/vault_routes.hpp"
#include "proxy/vaults/stored_token.hpp"

namespace mcpgate::managed {
namespace {

// A body may quote the secret, so none is passed on. Status 0: there was no answer.
std::string http_response(int status, std::string_view content_type) {
  if (status == 0) return "null";
  return json::Object()
      .number("status_code", status)
      .string("content_type", oauth::tame(content_type))
      .merge(R"({"body":"","body_truncated":true})")
      .take();
}

std::string refresh_report(std::string_view status, int http_status = 0) {
  return json::Object().string("status", status).raw("http_response", http_response(http_status, "")).take();
}

}  // namespace

Task<Answer> validate_credential(Context& context, vaults::Broker& broker) {
  const auto item = find_item(context, broker);
  if (!item) co_return item.error();
  const vaults::Record& record = *item->credential;
  if (record.url.empty() || !record.usable())
    co_return Answer::error(400, "Only an active credential for an MCP server can be validated.");
  const auto known = broker.server_at(record.url);
  const config::Server server = known ? *known : config::Server{.url = record.url};
  const oauth::Web web = broker.web_for(known.get());
  const auto is_refusal = [](const oauth::Answer& answer) { return answer.status == 401 || answer.status == 403; };

  const std::string token(record.secret["token"].string());
  const bool can_refresh = record.secret["refresh_token"].is_string();
  oauth::Answer answer = (co_await oauth::probe(web, server, "initialize", token)).value_or(oauth::Answer());
  std::string refresh = is_refusal(answer) ? refresh_report("no_refresh_token") : "null";
  bool settled = true;
  if (is_refusal(answer) && can_refresh) {
    const std::shared_ptr<vaults::StoredToken> stored = broker.stored(record);
    if (const std::string fresh = (co_await stored->token(token)).value_or(token); fresh != token) {
      refresh = refresh_report("succeeded");
      answer = (co_await oauth::probe(web, server, "initialize", fresh)).value_or(oauth::Answer());
    } else {
      const oauth::TokenError why = stored->failure().value_or(oauth::TokenError{.status = 400});
      refresh = refresh_report(why.status == 0 ? "connect_error" : "failed", why.status);
      settled = why.refused();
    }
  }
  std::string_view status = is_refusal(answer) && settled ? "invalid" : "unknown";
  if (answer.status / 100 == 2) status = "valid";
  const std::string probe = json::Object()
                                .string("method", "initialize")
                                .raw("http_response", http_response(answer.status, answer.content_type))
                                .take();
  co_return Answer::ok(json::Object()
                           .string("type", "vault_credential_validation")
                           .string("credential_id", record.id)
                           .string("vault_id", item->vault->id)
                           .string("status", status)
                           .string("validated_at", time_now())
                           .boolean("has_refresh_token", can_refresh)
                           .raw("mcp_probe", probe)
                           .raw("refresh", refresh)
                           .take());
}

}  // namespace mcpgate::managed
