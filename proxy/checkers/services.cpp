#include "proxy/checkers/services.hpp"

#include "mcp/json/writer.hpp"

namespace mcpgate::checkers {
namespace {

using Protocol = config::Checker::Protocol;
using Verdict = policy::Check::Verdict;

std::string groups_of(const policy::Actor& actor) { return actor.groups ? json::string_array(*actor.groups) : "null"; }

void add_call(json::Object& object, const Question& question, std::string_view result) {
  object.reserve(question.arguments.raw().size() + result.size() + 256);
  object.string("server", question.server)
      .string("tool", question.tool)
      .raw("arguments", question.arguments.raw())
      .raw("effects", json::string_array(question.referral->effects))
      .optional_raw("result", result);
}

std::string authzen_request(const Question& question, std::string_view result) {
  const auto entity = [](std::string_view type, std::string_view id, std::string_view properties) {
    return json::Object().string("type", type).string("id", id).raw("properties", properties).take();
  };
  json::Object call;
  add_call(call, question, result);
  return json::Object()
      .raw("subject",
           entity("user", question.actor->principal, json::Object().raw("groups", groups_of(*question.actor)).take()))
      .raw("action", R"({"name":"tools/call"})")
      .raw("resource", entity("tool", question.tool, call.take()))
      .raw("context", json::Object().raw("marks", json::string_array(question.referral->marks)).take())
      .take();
}

// A text, or the first text of a list or of an object by language.
std::string first_words(std::initializer_list<json::Value> places) {
  for (const json::Value place : places) {
    if (place.is_string()) return std::string(place.string());
    for (const json::Value element : place.elements()) {
      if (element.is_string()) return std::string(element.string());
    }
    for (const json::Member member : place.members()) {
      if (member.value.is_string()) return std::string(member.value.string());
    }
  }
  return {};
}

Answer named_answer(json::Value decision) {
  if (decision.string() == "allow") return {Verdict::allow};
  if (decision.string() == "ask") return {Verdict::ask};
  if (decision.string() == "deny") return {Verdict::deny};
  return Answer::failed(R"(its decision is not "allow", "ask" or "deny")");
}

Answer with_details(Answer answer, std::string message, json::Value result) {
  if (answer.verdict == Verdict::failed) return answer;
  if (result && !result.is_null() && !result.is_object()) return Answer::failed("its result is not an object");
  answer.message = std::move(message);
  if (result.is_object()) answer.result = result.raw();
  return answer;
}

// A Rego rule holds if it is true or a set with members.
bool holds(json::Value rule) { return rule.is_true() || rule.size() != 0 || !rule.string().empty(); }

Answer opa_answer(json::Value result) {
  if (!result) return Answer::failed("the rule is undefined; check its name in the URL, and give it a default");
  if (result.is_boolean()) return {result.is_true() ? Verdict::allow : Verdict::deny};
  if (!result.is_object()) return named_answer(result);
  Answer answer = result["allow"].is_boolean() && !result["decision"] ? opa_answer(result["allow"])
                                                                      : named_answer(result["decision"]);
  if (holds(result["ask"]) && (answer.verdict != Verdict::deny || !result["decision"])) answer = {Verdict::ask};
  if (holds(result["deny"])) answer = {Verdict::deny};
  return with_details(std::move(answer),
                      first_words({result["message"], result["reason"], result["deny"], result["ask"]}),
                      result["result"]);
}

Answer authzen_answer(json::Value reply) {
  if (!reply["decision"].is_boolean()) return Answer::failed("its decision is not true or false");
  const json::Value context = reply["context"];
  const Verdict refusal =
      context["access_request"] && !context["access_request"].is_null() ? Verdict::ask : Verdict::deny;
  return with_details({reply["decision"].is_true() ? Verdict::allow : refusal},
                      first_words({context["message"], context["reason"], context["reason_user"]}), context["result"]);
}

}  // namespace

std::string service_request(Protocol protocol, const Question& question, std::string_view result) {
  if (protocol == Protocol::authzen) return authzen_request(question, result);
  json::Object call;
  call.string("principal", question.actor->principal).raw("groups", groups_of(*question.actor));
  add_call(call, question, result);
  call.raw("marks", json::string_array(question.referral->marks));
  return protocol == Protocol::opa ? json::Object().raw("input", call.take()).take() : call.take();
}

Answer service_answer(Protocol protocol, json::Value reply) {
  if (protocol == Protocol::opa) return opa_answer(reply["result"]);
  if (protocol == Protocol::authzen) return authzen_answer(reply);
  return with_details(named_answer(reply["decision"]), first_words({reply["message"]}), reply["result"]);
}

}  // namespace mcpgate::checkers
