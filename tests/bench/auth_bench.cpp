// What telling who a request is from costs: a key, a token seen before, and a token seen for the first time.
#include <benchmark/benchmark.h>

#include "proxy/auth/authenticator.hpp"
#include "proxy/auth/keyring.hpp"
#include "proxy/auth/provider.hpp"
#include "proxy/config/load.hpp"
#include "support/scratch_home.hpp"
#include "support/test_issuer.hpp"

namespace {

using namespace mcpgate;

struct Scene {
  Scene() { loop.run(start()); }
  ~Scene() { store->close(); }

  transport::Task<> start() {
    const std::string text = fmt::format(
        R"({{"name": "a", "gateway": {{"auth": {{"oidc": {}, "keys": [{{"name": "k", "key": "{}", "roles": ["agent"]}}]}}}}}})",
        issuer.settings(), key);
    const config::Config config = config::load({.file = home.write("gateway.json", text)}).value();
    const auto provider = co_await auth::Provider::open(*store, config.auth.oidc, nullptr);
    co_await provider->refresh_on_demand();
    provider->stop();
    authenticator =
        std::make_unique<auth::Authenticator>(config, std::span<config::Key>(), stored_keys, provider, "master");
  }

  transport::Task<> verify(const transport::ReceivedHeaders& headers) const {
    benchmark::DoNotOptimize((co_await authenticator->verify(headers)).value());
  }

  test::ScratchHome home;
  test::TestIssuer issuer;
  transport::Loop loop;
  std::string key = transport::random_alphanumeric(48);
  std::unique_ptr<store::Store> store = store::open_sqlite(home.path);
  auth::StoredKeys stored_keys{std::make_shared<auth::KeyIndex>()};
  std::unique_ptr<auth::Authenticator> authenticator;
};

// The argument is how much a token is padded by, and below zero stands for the key.
void repeated(benchmark::State& state) {
  Scene scene;
  const bool is_token = state.range(0) >= 0;
  const std::string value =
      "Bearer " + (is_token ? scene.issuer.token("mcp", std::string(state.range(0), 'x')) : scene.key);
  const transport::ReceivedHeaders headers{{{"authorization", value}}};
  if (is_token) scene.loop.run(scene.verify(headers));
  state.SetLabel(fmt::format("{} of {} bytes", is_token ? "token" : "key", value.size()));
  while (state.KeepRunning()) {
    if (!scene.authenticator->authenticate(headers)) state.SkipWithError("the credential was refused");
  }
}

void first_sight(benchmark::State& state) {
  Scene scene;
  const std::string value = "Bearer " + scene.issuer.token("mcp", std::string(400, 'x'));
  const transport::ReceivedHeaders headers{{{"authorization", value}}};
  while (state.KeepRunning()) scene.loop.run(scene.verify(headers));
}

BENCHMARK(repeated)->Arg(-1)->Arg(400)->Arg(6000);
BENCHMARK(first_sight);

}  // namespace

BENCHMARK_MAIN();
