// `mcpgate reload` and `mcpgate console`.
#include "proxy/cli/own_gateway.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "proxy/cli/gateway_client.hpp"
#include "proxy/cli/on_demand.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/files.hpp"
#include "transport/linux/daemon.hpp"
#include "transport/linux/launch.hpp"

namespace mcpgate::cli {
namespace {

bool is_set_up_and_down(const ClientOptions& options) {
  return options.url.empty() && Launch::read(options.data) && config::running_gateways(options.data).empty();
}

class Reload final : public Command {
  Options options() override { return gateway_.options(); }

  Exit run() override {
    const ClientOptions gateway = with_own_data_folder(gateway_);
    if (is_set_up_and_down(gateway)) {
      fmt::print("The gateway was not running, and has started at {}.\n", start_gateway(gateway.data).url);
      return Exit::done;
    }
    const json::Document outcome = GatewayClient(gateway).post("/v1/gateway/reload", "{}");
    for (const json::Value error : outcome["errors"].elements()) fmt::print(stderr, "{}\n", printable(error.string()));
    if (!outcome["reloaded"].is_true()) throw std::runtime_error("the config was rejected; the old one stays in force");
    fmt::print("Reloaded {}.\n", printable(outcome["config"].string()));
    for (const json::Value name : outcome["need_restart"].elements())
      fmt::print("gateway.{} changes only at a restart.\n", printable(name.string()));
    return Exit::done;
  }

  ClientOptions gateway_;
};

// The browser may run for long, so nothing waits for it.
bool open_in_browser(const std::string& url) {
  if (!config::environment("DISPLAY") && !config::environment("WAYLAND_DISPLAY")) return false;
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  const std::string opener = transport::find_program({.command = "xdg-open", .environment = environment});
  if (opener.empty() || !url.starts_with("http")) return false;
  const transport::UniqueFd nothing(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  transport::start_detached({opener, url}, std::move(environment), nothing.get());
  return true;
}

class OpenConsole final : public Command {
  Options options() override { return Options{{"--print", "Only print the link", &only_print_}} + gateway_.options(); }

  Exit run() override {
    // An agent's shell has none, and the link would let the agent approve its own calls.
    if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDOUT_FILENO) != 1)
      throw UsageError("`console` works only at a terminal");
    const ClientOptions gateway = with_own_data_folder(gateway_);
    if (is_set_up_and_down(gateway)) start_gateway(gateway.data);
    const std::string url(GatewayClient(gateway).post("/v1/gateway/console_links", "{}")["url"].string());
    const bool opened = !only_print_ && open_in_browser(url);
    fmt::print("{} It signs you in, and works once.\n\n  {}\n",
               opened ? "Your browser is opening this link." : "Open this link.", printable(url));
    return Exit::done;
  }

  ClientOptions gateway_;
  bool only_print_ = false;
};

}  // namespace

ClientOptions with_own_data_folder(ClientOptions options) {
  if (options.url.empty()) options.url = config::environment("MCPGATE_URL").value_or("");
  if (!options.data.empty()) return options;
  if (options.url.empty() && Launch::read(config::default_data_folder())) {
    options.data = config::default_data_folder();
  } else if (const auto access = options.resolve(config::Role::person)) {
    options.data = access->data_folder;
  }
  return options;
}

std::unique_ptr<Command> reload_command() { return std::make_unique<Reload>(); }
std::unique_ptr<Command> console_command() { return std::make_unique<OpenConsole>(); }

}  // namespace mcpgate::cli
