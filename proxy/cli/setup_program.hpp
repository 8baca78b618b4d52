#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/cli/on_demand.hpp"

// The part of `setup` that makes the gateway something that can be started: its program, environment and unit.
namespace mcpgate::cli {

// What hosts run. It is a link to this program if that is installed, and otherwise a copy, since a cache or an unpacked
// download may vanish.
std::filesystem::path installed_program();
bool is_installed_program_current();
void install_program();

// ~/.local/bin/mcpgate, if no shell would find the command and that name is free; otherwise empty.
std::filesystem::path link_for_shells();
// How this user's shell can run the program.
std::string command_for_user();

// The usual settings of this shell, and the variables that `config` refers to, over those of the `earlier` launch.
std::vector<std::string> gateway_environment(std::string_view config, const std::vector<std::string>& earlier);

std::filesystem::path user_unit_file();
std::string user_unit_text(const Launch& launch, const std::filesystem::path& data_folder);

}  // namespace mcpgate::cli
