#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/config/data_folder.hpp"
#include "transport/descriptor.hpp"

// The gateway that `setup` has installed runs from the first time that it is needed.
namespace mcpgate::cli {

inline constexpr std::string_view user_unit = "mcpgate.service";

// How to start it. `setup` leaves this in the data folder.
struct Launch {
  std::string program;
  std::string config;
  std::vector<std::string> environment;  // NAME=value, and all that the gateway gets
  bool by_systemd = false;

  static std::filesystem::path file_in(const std::filesystem::path& data_folder) { return data_folder / "launch.json"; }
  static std::optional<Launch> read(const std::filesystem::path& data_folder);
  void write(const std::filesystem::path& data_folder) const;
  bool operator==(const Launch&) const = default;
};

inline std::filesystem::path log_file_in(const std::filesystem::path& data_folder) {
  return data_folder / "gateway.log";
}

// Waits for other processes that hold it. The lock ends with the descriptor.
transport::UniqueFd lock_file(const std::filesystem::path& path);

// Returns once it listens. However many call this at once, one is started. Throws with the gateway's own words.
config::RunningGateway start_gateway(const std::filesystem::path& data_folder);
// Returns once it has ended. Throws if it does not.
void end_gateway(const std::filesystem::path& data_folder);

}  // namespace mcpgate::cli
