// `mcpgate hook HOST`: the host runs it for each event, which it gives as JSON on standard input.
#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "proxy/cli/hook_run.hpp"
#include "proxy/cli/text.hpp"
#include "proxy/config/files.hpp"
#include "proxy/hosts/hook_settings.hpp"
#include "proxy/hosts/known_hosts.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::cli {
namespace {

void print_hook_settings(HookHost host, const HookOptions& options) {
  std::vector<std::string> words{transport::own_program(), "hook", std::string(name_of(host))};
  const auto add = [&](std::string name, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {std::move(name), value});
  };
  const auto add_path = [&](std::string name, const std::string& path) {
    if (!path.empty()) add(std::move(name), config::absolute_path(path));
  };
  const bool has_wait = options.wait_seconds != HookOptions::not_given;
  add("--url", options.gateway.url.empty() ? config::environment("MCPGATE_URL").value_or("") : options.gateway.url);
  add_path("--data", options.gateway.data);
  add_path("--ca-file", options.gateway.ca_file);
  add_path("--key-file", options.key_file);
  if (has_wait) add("--wait-seconds", std::to_string(options.wait_seconds));
  if (options.timeout_seconds != HookOptions().timeout_seconds)
    add("--timeout-seconds", std::to_string(options.timeout_seconds));
  if (options.skip_prompts) words.emplace_back("--skip-prompts");
  // The hook must give up before its host does, which some take for a yes.
  constexpr int most_requests = 4;
  const std::chrono::seconds timeout((has_wait ? options.wait_seconds : HookOptions::usual_wait_seconds) +
                                     (most_requests * options.timeout_seconds));
  const std::string settings = hosts::hook_settings(name_of(host), hosts::shell_command(words), timeout);
  fmt::print("{}\n", indented_json(json::Document::trusted(settings).root()));
}

// Whether the host that sent the event runs a hook of ours for it anyway, from its own settings.
bool has_own_hook(const HookEvent& event) {
  const std::vector<hosts::Host> all = hosts::known_hosts();
  const auto file = hosts::Settings::read(std::ranges::find(all, name_of(event.host), &hosts::Host::name)->hook_file);
  return file && std::ranges::any_of(file->root()["hooks"][event.written["hook_event_name"].string()].elements(),
                                     hosts::runs_hook);
}

class Hook final : public Command {
 public:
  explicit Hook(HookHost host) : host_(host) {}

 private:
  Options options() override {
    Options all = options_.gateway.options();
    // A key on the command line shows in the process list.
    std::erase_if(all, [](const Option& option) { return option.name == "--key"; });
    return Options{{"--print-settings", "Print the settings that install the hook with these options", &print_},
                   {"--key-file", "A file with a key of the host role (default: the local gateway's host.key)",
                    &options_.key_file},
                   {"--wait-seconds", "How long a call waits for a person (default: 4, and 50 for its repeat)",
                    &options_.wait_seconds},
                   {"--timeout-seconds", "How long the gateway may take to answer (default: 10)",
                    &options_.timeout_seconds},
                   {"--skip-prompts", "Skip the host's own prompt also for a call that auto allowed",
                    &options_.skip_prompts}} +
           all;
  }

  Exit run() override {
    constexpr int longest = 600;
    if (options_.wait_seconds != HookOptions::not_given &&
        (options_.wait_seconds < 0 || options_.wait_seconds > longest))
      throw UsageError("--wait-seconds is 0 to 600");
    if (options_.timeout_seconds < 1 || options_.timeout_seconds > longest)
      throw UsageError("--timeout-seconds is 1 to 600");
    if (std::filesystem::path(options_.key_file).filename() == "admin.key")
      throw UsageError("the hook must not have the admin key; give it a key with only the host role");
    print_ ? print_hook_settings(host_, options_) : answer_event();
    return Exit::done;
  }

  // Every host blocks on exit status 2, which is that of a UsageError, and goes on after any other.
  void answer_event() const {
    std::ostringstream text;
    std::ios::sync_with_stdio(false);
    text << std::cin.rdbuf();
    const auto written = json::Document::parse(std::move(text).str(), {.max_depth = 1024});
    if (!written || !((*written)["hook_event_name"].is_string() || (*written)["hookEventName"].is_string()))
      throw UsageError("standard input is not a host's hook event; see --print-settings");
    const HookEvent event = HookEvent::read(host_, written->root());
    try {
      const bool is_ours = event.kind != HookEvent::Kind::other && (event.host == host_ || !has_own_hook(event));
      const std::string output = (is_ours ? answer_hook_event(options_, event) : HookAnswer()).text(event);
      if (!output.empty()) fmt::print("{}\n", output);
    } catch (const std::exception& failure) {
      if (event.guards()) throw UsageError(fmt::format("blocked, since it could not be checked: {}", failure.what()));
      throw std::runtime_error(failure.what());
    }
  }

  HookHost host_;
  HookOptions options_;
  bool print_ = false;
};

}  // namespace

std::unique_ptr<Command> hook_claude_code_command() { return std::make_unique<Hook>(HookHost::claude_code); }
std::unique_ptr<Command> hook_codex_command() { return std::make_unique<Hook>(HookHost::codex); }
std::unique_ptr<Command> hook_cursor_command() { return std::make_unique<Hook>(HookHost::cursor); }
std::unique_ptr<Command> hook_gemini_command() { return std::make_unique<Hook>(HookHost::gemini); }
std::unique_ptr<Command> hook_vscode_command() { return std::make_unique<Hook>(HookHost::vscode); }

}  // namespace mcpgate::cli
