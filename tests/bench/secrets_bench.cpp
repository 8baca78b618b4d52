#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "mcp/json/writer.hpp"
#include "policy/secrets/own_secrets.hpp"
#include "policy/secrets/personal_data.hpp"
#include "policy/secrets/scanner.hpp"

namespace {

using mcpgate::policy::SecretScanner;

// The sample's words in random order, since a processor learns text that merely repeats.
std::string shuffled(const char* sample) {
  std::istringstream stream(sample);
  std::vector<std::string> words;
  for (std::string word; std::getline(stream, word, '|');) words.push_back(word);
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 1'000'000) text += words[random() % words.size()];
  return text;
}

void scan(benchmark::State& state, const char* sample) {
  const SecretScanner scanner({"a configured secret"});
  const std::string text = shuffled(sample);
  while (state.KeepRunning()) benchmark::DoNotOptimize(scanner.find(text));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

// What each message of a server pays: a small result, and a megabyte of text.
void withhold_own(benchmark::State& state, const char* sample) {
  const mcpgate::policy::OwnSecrets secrets({"mcpg_Zk3vQ8sLw1Xr7TnB5yHd2MfC9gJp4UeA6oKi0WxNbVc"},
                                            {"a configured secret"});
  const std::string text = shuffled(sample).substr(0, state.range());
  const auto reply = mcpgate::json::Document::trusted(
      R"({"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"text","text":)" + mcpgate::json::quote(text) + "}]}}");
  while (state.KeepRunning()) benchmark::DoNotOptimize(secrets.withhold(reply.root()));
}

void mask_arguments(benchmark::State& state) {
  const SecretScanner scanner({"a configured secret"});
  const auto arguments = mcpgate::json::Document::trusted(
      R"({"owner":"example","repo":"site","title":"Fix the footer on small screens","labels":["bug","layout"],)"
      R"("body":"The links overlap when the window is narrow, and two of them are cut off.","milestone":12})");
  while (state.KeepRunning()) benchmark::DoNotOptimize(scanner.mask_json(arguments.root()));
}

void mask_personal_data(benchmark::State& state, const char* sample) {
  const auto settings =
      mcpgate::json::Document::trusted(R"({"kinds":["email","phone","card","iban","ssn"],)"
                                       R"("fields":["birth_date"],"patterns":{"customer":"CUS-[0-9]{6}"}})");
  mcpgate::json::Reader reader;
  const SecretScanner scanner({"a configured secret"}, nullptr,
                              mcpgate::policy::PersonalData::read(reader, settings.root()));
  const std::string text = shuffled(sample);
  while (state.KeepRunning()) benchmark::DoNotOptimize(scanner.mask(text));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

constexpr const char* prose =
    "The |committee |met |on the second day |and |passed |a motion |to |review |its |budget, |which |had grown "
    "|beyond |what |members |expected. |Nobody |could say |why |the |author |of |that |report |left.\n";
constexpr const char* json =
    R"({"id":48213,|"url":"https://example.com/repos/site/issues/12",|"state":"open",|"author":{"login":"example"},|)"
    R"("sha":"9fceb02d0ae598e95dc970b74767f19372d61af8",|"created_at":"2026-03-01T10:00:00Z",|"labels":[]},)";
constexpr const char* source =
    "const token = lexer.next();\n|for (const [key, value] of entries) {\n|  if (!response.ok) return null;\n|}\n|"
    "  total += price * count;\n|// Retries are the caller's job.\n|import { render } from './view';\n";
constexpr const char* near_misses = "sk-|-eyJ|token=(|://a:|Bearer |key|AKIA";
constexpr const char* customers =
    R"({"id":48213,|"email":"ann@example.com",|"total":129.95,|"card":"4111 1111 1111 1111",|"status":"shipped",|)"
    R"("order":"112-1234567-1234567",|"name":"Example Trading Company",|"created_at":"2026-03-01T10:00:00Z",|)"
    R"("birth_date":"1990-01-02",|"note":"Please leave the parcel at the side door.",|"customer":"CUS-204817"},)";

BENCHMARK_CAPTURE(scan, prose, prose);
BENCHMARK_CAPTURE(scan, json, json);
BENCHMARK_CAPTURE(scan, source, source);
BENCHMARK_CAPTURE(scan, near_misses, near_misses);
BENCHMARK_CAPTURE(mask_personal_data, prose, prose);
BENCHMARK_CAPTURE(mask_personal_data, json, json);
BENCHMARK_CAPTURE(mask_personal_data, source, source);
BENCHMARK_CAPTURE(mask_personal_data, customers, customers);
BENCHMARK_CAPTURE(withhold_own, prose, prose)->Arg(200)->Arg(1'000'000);
BENCHMARK(mask_arguments);

}  // namespace

BENCHMARK_MAIN();
