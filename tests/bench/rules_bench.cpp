#include <benchmark/benchmark.h>

#include "mcp/schema/validator.hpp"
#include "proxy/history/replay_engine.hpp"
#include "support/trial.hpp"

namespace mcpgate {
namespace {

constexpr std::string_view input_schema =
    R"({"type":"object","required":["owner","repo","branch","files"],"properties":{
  "owner":{"type":"string"},"repo":{"type":"string"},"branch":{"type":"string"},"depth":{"type":"integer","default":1},
  "files":{"type":"array","items":{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}}}}})";
constexpr std::string_view arguments =
    R"({"owner":"acme","repo":"site","branch":"fix/menu","files":[{"path":"/srv/site/menu.ts","content":"export const menu = [];"}]})";

// None of them holds, so each selected rule is evaluated in full.
constexpr std::array<std::string_view, 10> entries = {
    R"({"arg":"/branch","in":["main","master"]})",
    R"({"arg":"/branch","glob":"release/*"})",
    R"({"arg":"/branch","matches":"^v[0-9]+$"})",
    R"({"arg":"/owner","equals":"acme","not":true,"if_missing":true})",
    R"({"arg":"/repo","in":["secrets","infra"],"ignore_case":true})",
    R"({"arg":"/depth","gt":10})",
    R"({"arg":"/force","exists":true})",
    R"({"arg":"/files/*/path","path_under":["/etc"]})",
    R"({"arg":"/files/*/path","glob":"*.{pem,key}"})",
    R"({"arg":"/files","schema":{"minItems":100}})"};

test::Trial trial_with(std::size_t rule_count) {
  json::Array rules;
  for (std::size_t index = 0; index < rule_count; ++index) {
    const std::string id = std::to_string(index);
    rules.raw(json::Object()
                  .string("id", id)
                  .string("effect", "deny")
                  .raw("tools", json::Array().string(index < entries.size() ? "push_*" : "tool_" + id + "_*").take())
                  .raw("when", json::Array().raw(entries.at(index % entries.size())).take())
                  .take());
  }
  test::Trial trial(rules.take());
  trial.tool = test::tool_named("push_files", input_schema);
  trial.policy.automatic.data_folder = "/var/lib/mcpgate";
  return trial;
}

void validate_only(benchmark::State& state) {
  const test::Trial trial = trial_with(0);
  const json::Document input = test::hand_written(std::string(arguments));
  while (state.KeepRunning()) benchmark::DoNotOptimize(trial.tool->validator->validate(input.root()));
}

void decide_with_rules(benchmark::State& state) {
  const test::Trial trial = trial_with(static_cast<std::size_t>(state.range(0)));
  const json::Document input = test::hand_written(std::string(arguments));
  const policy::Call call = trial.call(input.root());
  if (policy::decide(trial.policy, call).permission != policy::Permission::allow) state.SkipWithError("a rule matched");
  while (state.KeepRunning()) benchmark::DoNotOptimize(policy::decide(trial.policy, call));
}

// Parsing the event is included; reading it from the store is not.
void replay_call(benchmark::State& state) {
  const test::Trial trial = trial_with(1000);
  const auto server = std::make_shared<config::Server>(config::Server{.name = "github"});
  const config::Agent agent{.name = "Ops", .servers = {{.name = "github", .server = server}}};
  const config::Config draft{
      .servers = {server}, .agents = {std::make_shared<config::Agent>(agent)}, .policy = trial.policy};
  history::Replay replay(draft, {});
  replay.add_tool("github", trial.tool->definition.root());
  const std::string event =
      R"({"type":"agent.mcp_tool_use","id":"sevt_1","mcp_server_name":"github","name":"push_files","input":)" +
      std::string(arguments) +
      R"(,"evaluated_permission":"allow","evaluation":{"type":"always_allow"},"processed_at":"2027-01-01T14:05:12.031Z",
         "gateway":{"seq":1,"session_id":"sesn_1","principal":"ci","agent":"Ops"}})";
  while (state.KeepRunning()) replay.add_event(json::Document::trusted(event).root());
  state.SetItemsProcessed(state.iterations());
}

// Compare these two with decide_with_rules/0.
void decide_with_list(benchmark::State& state) {
  constexpr int entry_count = 100'000;
  json::Array names;
  for (int index = 0; index < entry_count; ++index) names.string("branch-" + std::to_string(index));
  const json::Document lists = test::hand_written(json::Object().raw("branches", names.take()).take());
  test::Trial trial = trial_with(0);
  trial.load(
      test::hand_written(R"([{"id":"a","effect":"deny","when":[{"arg":"/branch","in_list":"branches"}]}])").root(), {},
      {.lists = {lists.root()}});
  // Many different values, so that the list is not all in the cache.
  std::vector<json::Document> inputs;
  const json::Document usual = test::hand_written(std::string(arguments));
  for (int index = 0; index < 2 * entry_count; index += 97)
    inputs.push_back(json::Document::trusted(
        json::splice(usual.root(), {{"branch", json::quote("branch-" + std::to_string(index))}})));
  for (std::size_t turn = 0; state.KeepRunning(); ++turn)
    benchmark::DoNotOptimize(policy::decide(trial.policy, trial.call(inputs[turn % inputs.size()].root())));
}

void decide_with_marks(benchmark::State& state) {
  test::Trial trial = trial_with(0);
  trial.load(
      test::hand_written(
          R"([{"id":"a","effect":"mark","mark":"private"}, {"id":"b","effect":"mark","mark":"untrusted","tools":["x"]},
                                    {"id":"c","effect":"deny","after":["private","untrusted"]}])")
          .root(),
      {});
  trial.marks = {{.name = "private"}};
  const json::Document input = test::hand_written(std::string(arguments));
  const policy::Call call = trial.call(input.root());
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(policy::consults_marks(trial.policy, call.server, call.name));
    benchmark::DoNotOptimize(policy::decide(trial.policy, call));
  }
}

BENCHMARK(decide_with_list);
BENCHMARK(decide_with_marks);
BENCHMARK(replay_call);
BENCHMARK(validate_only);
BENCHMARK(decide_with_rules)->Arg(0)->Arg(1000);

}  // namespace
}  // namespace mcpgate

BENCHMARK_MAIN();
