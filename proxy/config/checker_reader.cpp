#include "proxy/config/checker_reader.hpp"

#include <algorithm>

#include "policy/rules/parse.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/credentials.hpp"
#include "proxy/config/receiver.hpp"

namespace mcpgate::config {
namespace {

// People give a service's base URL as often as its endpoint.
void complete_endpoint(std::string& url, std::string_view version, std::string_view endpoint) {
  if (url.empty() || url.contains('?')) return;
  const auto [origin, path] = origin_and_path(url);
  if (path.empty() || path.ends_with(version))
    url = origin + (path.empty() ? std::string(version) : path) + std::string(endpoint);
}

void read_model_fields(Reader& reader, Expander& expander, Fields& fields, Checker& checker) {
  const bool openai = reader.keyword(fields.required("api"), {"anthropic", "openai"}) == "openai";
  checker.protocol = openai ? Checker::Protocol::openai : Checker::Protocol::anthropic;
  checker.timeout = Seconds(20);
  checker.model = reader.name(fields.required("model"));
  checker.instructions = reader.text(fields["instructions"], 20'000);
  checker.receiver =
      read_http_receiver(reader, expander, fields, openai ? "https://api.openai.com" : "https://api.anthropic.com");
  complete_endpoint(checker.receiver.url, "/v1", openai ? "/chat/completions" : "/messages");
  // A model on one's own machine needs no key.
  const auto key =
      expander.text(fields["url"] ? fields["api_key"] : fields.required("api_key"), Expander::Secrecy::credential);
  if (!key) return;
  if (!is_sendable_key(*key)) reader.fault(fields["api_key"], "a key is visible ASCII, without spaces");
  checker.receiver.headers[openai ? "Authorization" : "x-api-key"] = openai ? "Bearer " + *key : *key;
}

void check_opa_url(Reader& reader, json::Value place, const std::string& url) {
  if (url.empty()) return;
  const std::string path = origin_and_path(url).second;
  const std::string_view rule = std::string_view(path).substr(path.rfind('/') + 1);
  if (!path.contains("/v1/data/")) {
    reader.fault(place, "expected the URL of a rule, such as http://localhost:8181/v1/data/mcp/allow");
  } else if (rule == "deny" || rule == "denied" || rule == "violation") {
    reader.fault(place, "a rule that is true would allow the call; name the package, or a rule such as `allow`");
  }
}

}  // namespace

void read_checker(Reader& reader, Expander& expander, json::Value entry, std::vector<Checker>& checkers) {
  Fields fields(reader, entry);
  for (const std::string_view key : policy::checker_scope_keys()) fields[key];
  Checker checker{.id = std::string(fields["id"].string())};
  const std::string_view type = reader.keyword(fields.required("type"), {"http", "opa", "authzen", "model"});
  if (type.empty()) return fields.abandon();
  if (type == "model") {
    read_model_fields(reader, expander, fields, checker);
  } else {
    checker.receiver = read_http_receiver(reader, expander, fields);
  }
  if (type == "opa") {
    checker.protocol = Checker::Protocol::opa;
    check_opa_url(reader, fields["url"], checker.receiver.url);
  } else if (type == "authzen") {
    checker.protocol = Checker::Protocol::authzen;
    complete_endpoint(checker.receiver.url, "/access/v1", "/evaluation");
  }
  checker.timeout = Seconds(reader.number(fields["timeout_seconds"], 0.001, 120).value_or(checker.timeout.count()));
  if (!checker.id.empty() && std::ranges::count(checkers, checker.id, &Checker::id) != 0)
    reader.fault(fields["id"], "another checker has this id");
  checkers.push_back(std::move(checker));
}

}  // namespace mcpgate::config
