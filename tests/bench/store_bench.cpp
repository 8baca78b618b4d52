#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <semaphore>

#include "proxy/store/configured.hpp"
#include "proxy/store/verify.hpp"
#include "support/call_log.hpp"
#include "support/postgres_server.hpp"

// The CPU column is the whole process's, kernel included, and not PostgreSQL's.
// The largest log takes about 4 GB of the temporary folder.
namespace mcpgate::store {
namespace {

using transport::Task;

bool on_postgres = false;

struct Scratch {
  std::unique_ptr<test::PostgresServer> server = on_postgres ? std::make_unique<test::PostgresServer>() : nullptr;
  config::Config config{
      .data_folder = std::filesystem::temp_directory_path() / ("mcpgate-bench-" + transport::random_alphanumeric(12)),
      .store = server ? server->url() : ""};
  std::unique_ptr<Store> store = open_configured(config);
  transport::Loop loop;

  ~Scratch() {
    store.reset();
    std::filesystem::remove_all(config.data_folder);
  }
};

// About 450 bytes once it is stamped.
NewEvent sample(Seq closes, Seq session = 0) {
  static const std::string fields = fmt::format(R"({{"name":"echo","input":{{"text":"{}"}}}})", std::string(140, 'x'));
  std::string session_id = "sesn_000000000000000000000000";
  fmt::format_to(&session_id[5], "{}x", session);
  return {.type = closes == 0 ? "agent.mcp_tool_use" : "agent.mcp_tool_result",
          .facets = {std::move(session_id), "ci", "github", "echo", "allow", closes == 0 ? "" : "completed"},
          .fields = fields,
          .details = R"({"credential":"ci","address":"127.0.0.1","agent":"Ops Agent"})",
          .opens = closes == 0,
          .closes = closes};
}

Commit commit_of(NewEvent event) {
  Commit commit;
  commit.events.push_back(std::move(event));
  return commit;
}

Task<> call_repeatedly(Store& store, std::int64_t& calls_left) {
  while (calls_left-- > 0) {
    const Receipt receipt = co_await store.commit(commit_of(sample(0)));
    store.append(commit_of(sample(receipt.first_seq)));
  }
}

Task<> follow(Store& store, Seq last) {
  transport::Cancellation never;
  for (Seq after = 0; after < last;) {
    co_await store.wait_past(after, never);
    after = (co_await store.read({.after = after, .facets = {.session_id = "sesn_another"}}))->read_to;
  }
}

double kernel_microseconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return (static_cast<double>(usage.ru_stime.tv_sec) * 1e6) + static_cast<double>(usage.ru_stime.tv_usec);
}

void calls(benchmark::State& state) {
  Scratch scratch;
  const double kernel_before = kernel_microseconds();
  while (state.KeepRunningBatch(state.max_iterations)) {
    std::int64_t calls_left = state.max_iterations;
    std::vector<Task<>> tasks;
    while (std::ssize(tasks) < state.range(0)) tasks.push_back(call_repeatedly(*scratch.store, calls_left));
    while (std::ssize(tasks) < state.range(0) + state.range(1)) tasks.push_back(follow(*scratch.store, 2 * calls_left));
    scratch.loop.run(transport::when_all(std::move(tasks)));
  }
  state.counters["kernel_us"] = {kernel_microseconds() - kernel_before, benchmark::Counter::kAvgIterations};
}
void of_calls(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"callers", "followers"})->MeasureProcessCPUTime()->Unit(benchmark::kMicrosecond);
}
BENCHMARK(calls)->Apply(of_calls)->Args({64, 0})->Iterations(200'000);
BENCHMARK(calls)->Apply(of_calls)->Args({64, 1000})->Iterations(50'000);
BENCHMARK(calls)->Apply(of_calls)->Args({1, 0})->Iterations(3'000);

Task<> approve(Store& store) { co_await store.commit({.changes = {{.table = "asks", .key = "a"}}}); }

// From the start of a commit on one replica until another one's watcher has the change.
void news(benchmark::State& state) {
  Scratch scratch;
  std::binary_semaphore heard(0);
  const std::unique_ptr<Store> other = open_configured(scratch.config);
  other->watch({"asks"}, [&](const News& news) {
    if (!news.items.empty()) heard.release();
  });
  std::vector<double> times;
  while (state.KeepRunning()) {
    const auto start = transport::Clock::now();
    scratch.loop.run(approve(*scratch.store));
    heard.acquire();
    times.push_back(std::chrono::duration<double, std::milli>(transport::Clock::now() - start).count());
  }
  std::ranges::sort(times);
  state.counters["p50_ms"] = times[times.size() / 2];
  state.counters["p99_ms"] = times[times.size() * 99 / 100];
}

// The events of 1,000 sessions alternate, so that no two of one session lie together.
Task<> fill(Store& store, Seq count) {
  while (store.head() < count) {
    Commit some;
    for (Seq index = 0; index < 1000; ++index) some.events.push_back(sample(index % 2 * (store.head() + index), index));
    co_await store.commit(std::move(some));
  }
}

// Calls and their results, by 50 principals to 200 tools, in sessions of 100 calls of which 100 overlap.
Task<> fill_with_traffic(Store& store, Seq count) {
  while (store.head() < count) {
    Commit some;
    for (Seq seq = store.head() + 1; some.events.size() < 1000; seq += 2) {
      const Seq call = seq / 2;
      for (const Seq closes : {Seq{0}, seq}) {
        Facets& facets = some.events.emplace_back(sample(closes, (call / 10'000 * 100) + (call % 100))).facets;
        facets.principal = fmt::format("user{}", call % 50);
        facets.server = fmt::format("server{}", call % 10);
        facets.tool = fmt::format("tool{}", call % 200);
        if (call % 1000 == 0) (closes == 0 ? facets.decision : facets.outcome) = closes == 0 ? "deny" : "not_run";
        if (call % 100 == 1) facets.decision = "ask";
        if (closes != 0) facets.decision.clear();
      }
    }
    co_await store.commit(std::move(some));
  }
}

Task<> fill_with_calls(Store& store, Seq count) {
  test::CallLog log(1, 100);
  log.keeps_calls = false;
  while (store.head() < count) {
    Commit some;
    for (Seq seq = store.head() + 1; some.events.size() < 1000; ++seq) some.events.push_back(log.event_at(seq));
    co_await store.commit(std::move(some));
  }
}

Scratch& log_of(Seq events) {
  static Scratch scratch;
  scratch.loop.run(fill(*scratch.store, events));
  return scratch;
}

Task<> read_page(Store& store, const Query& query, benchmark::State& state) {
  state.counters["events"] = static_cast<double>((co_await store.read(query)).value().events.size());
}

void page(benchmark::State& state, const Query& query) {
  Scratch& log = log_of(state.range(0));
  while (state.KeepRunning()) log.loop.run(read_page(*log.store, query, state));
}

Task<> count_day(Store& store, benchmark::State& state) {
  const auto start = std::chrono::floor<std::chrono::minutes>(now()) - std::chrono::hours(23);
  const Activity counted = (co_await store.activity({start, std::chrono::hours(24), 1})).value();
  state.counters["allowed"] = static_cast<double>(counted.decisions.front().allow);
}

void activity(benchmark::State& state) {
  Scratch& log = log_of(state.range(0));
  while (state.KeepRunning()) log.loop.run(count_day(*log.store, state));
}

void open(benchmark::State& state) {
  Scratch& log = log_of(state.range(0));
  while (state.KeepRunning()) {
    log.store.reset();
    log.store = open_configured(log.config);
  }
}

void verify(benchmark::State& state) {
  const auto connection = open_configured_to_read(log_of(state.range(0)).config);
  while (state.KeepRunning()) state.SetItemsProcessed(verify_store(*connection).head.seq);
}

void export_and_verify(benchmark::State& state) {
  const auto connection = open_configured_to_read(log_of(state.range(0)).config);
  while (state.KeepRunning()) {
    ExportVerifier verifier;
    each_record(
        *connection, [&](const Record& record) { return verifier.feed(export_line(record) + '\n'); },
        [] { return true; });
    state.SetItemsProcessed(verifier.finish().head.seq);
  }
}

// In order of size, since the one log grows.
void register_reads(Seq events) {
  // As many as a session's route asks for.
  std::vector<std::string> many_types = {"agent.mcp_tool_use", "agent.mcp_tool_result"};
  while (many_types.size() < 16) many_types.push_back("type." + std::to_string(many_types.size()));
  const std::vector<std::pair<std::string, Query>> queries = {
      {"session_100", {.facets = sample(0, 2).facets}},
      {"session_1000", {.limit = 1000, .facets = {.session_id = sample(0, 2).facets.session_id}}},
      {"session_1000_of_many_types",
       {.limit = 1000, .types = many_types, .facets = {.session_id = sample(0, 2).facets.session_id}}},
      {"unknown_session", {.facets = {.session_id = "sesn_unknown"}}},
      {"terms_that_never_meet", {.types = {"agent.mcp_tool_use"}, .facets = {.outcome = "completed"}}},
      {"future", {.since = now() + std::chrono::hours(1)}},
  };
  const auto add = [&](const std::string& name, int iterations, const auto&... arguments) {
    benchmark::RegisterBenchmark(name.c_str(), arguments...)
        ->Arg(events)
        ->Iterations(iterations)
        ->MeasureProcessCPUTime()
        ->Unit(benchmark::kMillisecond);
  };
  for (const auto& [name, query] : queries) add("page/" + name, 10, page, query);
  add("activity", 10, activity);
  add("open", 10, open);
  add("verify", 1, verify);
  add("export_and_verify", 1, export_and_verify);
}

}  // namespace
}  // namespace mcpgate::store

// `store_bench fill FOLDER EVENTS` makes the log that audit.mjs measures, and `fill_calls` that of calls.mjs.
// `store_bench postgres` measures that store.
int main(int argc, char** argv) {
  if (const std::vector<std::string> words(argv, argv + argc); words.size() == 4 && words[1].starts_with("fill")) {
    mcpgate::transport::Loop loop;
    const auto store = mcpgate::store::open_sqlite(words[2]);
    const auto fill = words[1] == "fill" ? mcpgate::store::fill_with_traffic : mcpgate::store::fill_with_calls;
    loop.run(fill(*store, std::stoll(words[3])));
    return 0;
  }
  mcpgate::store::on_postgres = argc > 1 && std::string_view(argv[1]) == "postgres";
  if (mcpgate::store::on_postgres)
    benchmark::RegisterBenchmark("news", mcpgate::store::news)->Iterations(500)->Unit(benchmark::kMillisecond);
  for (const mcpgate::store::Seq events : {1'000'000, 5'000'000}) mcpgate::store::register_reads(events);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
