#include "proxy/checkers/panel.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "mcp/characters.hpp"
#include "mcp/json/writer.hpp"
#include "policy/secrets/scanner.hpp"
#include "proxy/checkers/models.hpp"
#include "proxy/checkers/services.hpp"
#include "proxy/config/receiver.hpp"
#include "transport/fetch.hpp"
#include "transport/on_loop.hpp"

namespace mcpgate::checkers {
namespace {

using transport::Task;
using Stage = policy::Checker::Stage;

// A checker's words reach the log and the caller, and may quote what it found.
std::string shown_words(const policy::SecretScanner& secrets, std::string_view words) {
  constexpr std::size_t longest = 1000;
  if (words.empty()) return {};
  return std::string(mcp::cut_text(secrets.mask(mcp::cut_text(words, 16 * longest)), longest));
}

Answer read_reply(const config::Checker& settings, std::string body) {
  const auto reply = json::Document::parse(std::move(body));
  if (!reply || !reply->root().is_object()) return Answer::failed("its reply is not a JSON object");
  return settings.model.empty() ? service_answer(settings.protocol, reply->root())
                                : model_answer(settings, reply->root());
}

// A server's error reaches the model too.
std::string as_result(const mcp::Reply& reply) {
  if (!reply.is_error) return std::string(reply.body.raw());
  return json::Object().boolean("isError", true).raw("error", reply.body.raw()).take();
}

}  // namespace

std::expected<std::shared_ptr<const Panel>, std::string> Panel::create(const config::Config& config,
                                                                       transport::Workers& workers,
                                                                       const Panel* earlier) {
  Members members = earlier != nullptr ? earlier->members_ : Members();
  std::erase_if(members,
                [&](const auto& member) { return std::ranges::count(config.checkers, member.second->settings) == 0; });
  for (const config::Checker& settings : config.checkers) {
    if (members.contains(settings.id)) continue;
    auto client = transport::HttpClient::create(settings.receiver.url, tls_of(settings.receiver));
    if (!client) return std::unexpected("checker " + settings.id + ": " + client.error());
    members[settings.id] = std::make_shared<Member>(settings, *std::move(client));
  }
  return std::make_shared<const Panel>(std::move(members), workers, config.limits.message_bytes);
}

Task<Answer> Panel::post(const Member& member, const Question& question, std::string body) const {
  const config::Checker& settings = member.settings;
  transport::ClientRequest request{
      .method = "POST", .headers = {{"Content-Type", "application/json"}}, .body = std::move(body)};
  if (settings.protocol == config::Checker::Protocol::anthropic)
    request.headers.push_back({"anthropic-version", std::string(anthropic_version)});
  config::add_headers(settings.receiver, request);
  const auto deadline = transport::Clock::now() + transport::as_duration(settings.timeout);
  const auto limits = [&] { return transport::FetchTerms{deadline - transport::Clock::now(), largest_reply_}; };
  auto reply = co_await transport::fetch(*member.client, request, limits());
  // The checker may just have closed an idle connection, and a question can be put twice.
  if (!reply && transport::Clock::now() < deadline)
    reply = co_await transport::fetch(*member.client, std::move(request), limits());
  if (!reply) co_return Answer::failed(reply.error());
  if (!reply->ok()) co_return Answer::failed("it answered with status " + std::to_string(reply->status));
  if (!reply->body) co_return Answer::failed(reply->body.error());
  co_return co_await workers_.scan(reply->body->size(), question.actor->principal,
                                   [&] { return read_reply(settings, *std::move(reply->body)); });
}

Task<> Panel::ask(const Question& question, std::string body, policy::Check& check, std::string* result) const {
  Member& member = *members_.at(check.checker->id);
  Answer answer = co_await post(member, question, std::move(body));
  check.verdict = answer.verdict;
  check.message = shown_words(*question.secrets, answer.message);
  check.model = answer.model.empty() ? member.settings.model : shown_words(*question.secrets, answer.model);
  if (result != nullptr) *result = std::move(answer.result);

  const bool failed = check.verdict == policy::Check::Verdict::failed;
  ++member.checks;
  member.failures += failed ? 1 : 0;
  if (!member.failing.exchange(failed) && failed) spdlog::warn("checker {}: {}", member.settings.id, check.message);
}

Task<> Panel::ask_all(const Question& question, Stage stage, std::string_view document,
                      std::vector<policy::Check>& checks) const {
  const std::size_t first = checks.size();
  for (const policy::Checker* checker : question.referral->at(stage)) checks.push_back({checker});
  std::vector<Task<>> asking;
  for (policy::Check& check : std::span(checks).subspan(first)) {
    const config::Checker& settings = members_.at(check.checker->id)->settings;
    asking.push_back(ask(
        question,
        stage == Stage::settle ? model_request(settings, document) : service_request(settings.protocol, question, {}),
        check, nullptr));
  }
  if (asking.size() == 1) {
    co_await asking.front();
  } else if (!asking.empty()) {
    co_await transport::when_all(std::move(asking));
  }
}

Task<> Panel::check_call(Question question, policy::Decision& decision, Recall recall) const {
  std::vector<policy::Check> checks;
  co_await ask_all(question, Stage::call, {}, checks);
  const bool may_settle = !decision.needs_person && std::ranges::none_of(checks, &policy::Check::objects);
  if (recall && may_settle && !question.referral->at(Stage::settle).empty()) {
    const std::optional<Transcript> transcript = co_await recall();
    const std::optional<std::string> document =
        transcript ? transcript->about(question, decision.reason.code) : std::nullopt;
    if (document) co_await ask_all(question, Stage::settle, *document, checks);
  }
  policy::apply_checks(decision, checks);
}

Task<Panel::CheckedResult> Panel::check_result(Question question, mcp::Reply& reply) const {
  std::vector<policy::Check> checks;
  // Such a result would be fetched later, past the checkers.
  const bool is_task = reply.body["resultType"].string() == "task" || reply.body["task"]["taskId"];
  for (const policy::Checker* checker : question.referral->at(Stage::result)) {
    policy::Check& check = checks.emplace_back(checker);
    std::string replacement;
    if (is_task) {
      check.message = "the server answered with a task, whose result cannot be checked";
    } else {
      co_await ask(question, service_request(members_.at(checker->id)->settings.protocol, question, as_result(reply)),
                   check, &replacement);
    }
    if (check.objects()) co_return CheckedResult{policy::checks_json(checks), check.reason()};
    if (replacement.empty() || checker->observe) continue;
    check.replaced_result = true;
    reply = co_await workers_.scan(replacement.size(), question.actor->principal, [&] {
      json::flatten_lines(replacement);
      return mcp::Reply::result(std::move(replacement));
    });
  }
  co_return CheckedResult{policy::checks_json(checks)};
}

}  // namespace mcpgate::checkers
