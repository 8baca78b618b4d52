#include "proxy/cli/hook_session.hpp"

#include <fmt/format.h>

#include "mcp/json/writer.hpp"
#include "proxy/cli/asks.hpp"

namespace mcpgate::cli {
namespace {

constexpr std::string_view official_root = "/v1";
constexpr std::string_view own_root = "/v1/gateway";
// More than `auto` reads of one result, so that it knows when it has not seen all.
constexpr std::size_t longest_reported_text = std::size_t{2} << 20U;

std::string text_blocks(std::string_view text) {
  if (text.empty()) return "[]";
  return json::Array().raw(json::Object().string("type", "text").string("text", text).take()).take();
}

std::string id_in(const json::Document& reply) {
  if (reply["id"].string().empty()) throw ApiError(0, "the gateway's answer has no id");
  return std::string(reply["id"].string());
}

std::string answer_in_host(std::string_view event_id, std::string_view result) {
  json::Object event;
  event.string("type", "user.tool_confirmation").string("tool_use_id", event_id).string("result", result);
  return event.raw("gateway", R"({"answered_in_host":true})").take();
}

}  // namespace

HookSession::HookSession(ClientOptions gateway, std::chrono::seconds patience, std::string external_id, Place place,
                         const HookNotes& notes)
    : gateway_(std::move(gateway)),
      patience_(patience),
      external_id_(std::move(external_id)),
      place_(std::move(place)),
      notes_(notes) {}

// The session's id is noted for each key, which spares all later runs a request. Another key is checked anew.
json::Document HookSession::in_session(const Request& request) {
  const auto path = [this] { return "/sessions/" + transport::percent_encode(id_); };
  if (!client_) {
    GatewayAccess access = or_fail(gateway_.resolve(config::Role::host));
    id_note_ = HookNotes::name_for("id", access.origin + access.prefix + access.key + access.secret);
    client_ = std::make_unique<GatewayClient>(std::move(access));
    client_->patience = patience_;
    try {
      id_ = notes_.read(id_note_);
      if (!id_.empty()) return request(path());
    } catch (const ApiError& refusal) {
      // The session has been deleted or archived since.
      if (refusal.status != 404 && refusal.status != 409) throw;
    }
    json::Object settings;
    settings.string("external_id", external_id_)
        .optional_string("cwd", place_.project.empty() ? place_.cwd : place_.project);
    settings.boolean("always_accept_messages", true).boolean("host_key_only", true);
    id_ = id_in(client_->post(
        "/v1/sessions",
        json::Object().raw("async_tools", R"({"type":"enabled"})").raw("gateway", settings.take()).take()));
    notes_.write(id_note_, id_);
  }
  return request(path());
}

json::Document HookSession::post(std::string_view root, std::string_view rest, const std::string& body) {
  return in_session(
      [&](const std::string& session) { return client_->post(fmt::format("{}{}/{}", root, session, rest), body); });
}

json::Document HookSession::post_tool_use(const MappedCall& call, bool unmapped) {
  const std::filesystem::path cwd =
      call.folder.empty() ? std::filesystem::path(place_.cwd) : std::filesystem::path(place_.cwd) / call.folder;
  const std::string project = place_.project.empty() ? place_.cwd : place_.project;
  json::Object settings;
  settings.optional_string("cwd", cwd.string())
      .optional_string("project", cwd == project ? "" : project)
      .boolean("unmapped", unmapped);
  return post(own_root, "tool_uses",
              json::Object().string("name", call.name).raw("input", call.input).raw("gateway", settings.take()).take());
}

void HookSession::send_events(std::string_view events) {
  post(official_root, "events", fmt::format(R"({{"events":[{}]}})", events));
}

void HookSession::send_message(std::string_view text) {
  send_events(json::Object().string("type", "user.message").raw("content", text_blocks(text)).take());
}

HookSession::Verdict HookSession::submit(const MappedCall& call, bool unmapped) {
  const json::Document use = post_tool_use(call, unmapped);
  const json::Value permission = use["evaluated_permission"];
  Verdict verdict{.event_id = id_in(use),
                  .asked = permission.string() == "ask",
                  .is_repeat = use["gateway"]["taken_over"].is_true()};
  if (permission.string() == "allow" || (unmapped && !permission)) {
    verdict.state = Verdict::State::allowed;
    verdict.by_auto = use["evaluation"]["type"].string() == "auto";
    return verdict;
  }
  const std::string_view sentence = use["gateway"]["reason"]["message"].string();
  verdict.reason = sentence.empty() ? reason_of(use.root()) : sentence;
  await(verdict, {});
  return verdict;
}

void HookSession::await(Verdict& verdict, std::chrono::milliseconds wait) {
  const json::Document answer = in_session([&](const std::string& session) {
    client_->patience = patience_ + std::chrono::ceil<std::chrono::seconds>(wait);
    return client_->get(fmt::format("{}{}/tool_uses/{}?wait_seconds={:.3f}", own_root, session,
                                    transport::percent_encode(verdict.event_id),
                                    std::chrono::duration<double>(wait).count()));
  });
  const std::string_view status = answer["status"].string();
  if (status != "pending") verdict.state = status == "allowed" ? Verdict::State::allowed : Verdict::State::denied;
  verdict.message = answer["message"].string();
  verdict.url = answer["url"].string();
  verdict.host_may_answer = answer["in_host"].is_true();
}

std::string HookSession::record(std::string_view tool, std::string_view input) {
  return id_in(post_tool_use({tool, std::string(input)}, true));
}

void HookSession::report(std::string_view event_id, std::string_view text, bool is_error, bool answered_in_host) {
  json::Object result;
  result.string("type", "user.tool_result").string("tool_use_id", event_id).boolean("is_error", is_error);
  result.raw("content", text_blocks(text.substr(0, longest_reported_text)));
  send_events((answered_in_host ? answer_in_host(event_id, "allow") + ',' : "") + result.take());
}

void HookSession::report_refusal_in_host(std::string_view event_id) {
  send_events(answer_in_host(event_id, "deny"));
  // Collected here, the refusal does not answer the next such call too.
  Verdict refused{.event_id = std::string(event_id)};
  await(refused, {});
}

void HookSession::announce(std::string_view tool_use_id) {
  post(own_root, "announcements", json::Object().string("tool_use_id", tool_use_id).take());
}

void HookSession::end_turn() { post(own_root, "end_turn", "{}"); }

}  // namespace mcpgate::cli
