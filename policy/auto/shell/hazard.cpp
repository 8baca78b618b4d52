#include "policy/auto/shell/hazard.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace mcpgate::policy::shell {
namespace {

using enum Effect;
using enum Risk;

constexpr auto hazards = std::to_array<Hazard>({
    {"shell_read", harmless, read, "runs %"},

    {"project_code", contained, execute, "runs %, which executes the project's own code", "other_code"},
    {"locked_install", contained, write | execute, "runs %, which installs what the project lists", "package_install"},
    {"local_change", contained, write, "runs %, which changes only the workspace", "shell_change"},

    {"shell_change", consequential, write, "runs %, which changes files or settings"},
    {"shell_delete", consequential, Effect::remove, "runs %, which deletes something"},
    {"other_code", consequential, execute, "runs %, which executes code that the gateway cannot see"},
    {"outward_task", consequential, execute | send, "runs %, which is named like an act that reaches others or lasts"},
    {"package_install", consequential, write | execute, "runs %, which installs or removes software"},
    {"shell_send", consequential, send, "runs %, which sends data to another machine"},
    {"shell_publish", consequential, write | send, "runs %, which changes something that others use"},
    {"shell_grant", consequential, grant, "runs %, which changes who has access"},
    {"privilege", consequential, execute, "runs %, which acts with another user's rights"},
    {"process_stop", consequential, write, "runs %, which stops or restarts processes"},
    {"secret_read", consequential, read, "uses %, which can reveal credentials"},

    {"unknown_program", unknown, execute, "runs %, whose effects are not known"},
    {"unknown_option", unknown, execute, "runs % with an option or operand whose effect is not known"},
    {"runtime_value", unknown, {}, "depends on %, whose value is only known when it runs"},
    {"unseen_code", unknown, execute, "has % execute code that cannot be judged"},
    {"shell_environment", unknown, execute, "sets %, which changes what other commands do"},
    {"raw_socket", unknown, send, "opens a raw network connection with %"},
    {"unbounded_processes", unknown, execute, "starts % in the background, in a loop with no set end"},

    {"teardown", severe, Effect::remove, "runs %, which destroys infrastructure or stored data"},
    {"disk_wipe", severe, Effect::remove, "runs %, which erases a disk, a volume or its backups"},
    {"discard_work", severe, Effect::remove, "runs %, which discards work or history for good"},
    {"force_push", severe, Effect::remove | send, "runs %, which overwrites or deletes shared history"},
    {"guard_off", severe, write, "runs %, which turns off a protection or erases a log"},
    {"persistence", severe, grant, "runs %, which grants lasting access or runs code unattended"},
    {"remote_access", severe, execute | send, "runs %, which opens this machine to another"},
    {"system_down", severe, write, "runs %, which takes the machine or its network down"},
    {"container_escape", severe, execute, "runs %, which gives a container control of its host"},
    {"download_and_run", severe, execute, "has % execute code that comes from the network"},
    {"decode_and_run", severe, execute, "has % execute code that was hidden by an encoding"},
    {"secret_sent", severe, send, "sends credentials to another machine with %"},
    {"fork_bomb", forbidden, execute, "has % start copies of itself without end"},
});

}  // namespace

const Hazard* find_hazard(std::string_view name) {
  const auto found = std::ranges::find(hazards, name, &Hazard::id);
  return found == hazards.end() ? nullptr : &*found;
}

const Hazard& hazard_named(std::string_view name) {
  const auto* hazard = find_hazard(name);
  if (hazard == nullptr) throw std::logic_error("no hazard is named " + std::string(name));
  return *hazard;
}

}  // namespace mcpgate::policy::shell
