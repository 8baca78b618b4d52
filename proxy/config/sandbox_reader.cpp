#include "proxy/config/sandbox_reader.hpp"

#include <fmt/format.h>

#include "proxy/config/data_folder.hpp"
#include "proxy/config/project.hpp"

namespace mcpgate::config {
namespace {

std::vector<std::filesystem::path> secret_paths(const Config& config, const Expander& expander) {
  std::vector<std::filesystem::path> paths(expander.secret_files().begin(), expander.secret_files().end());
  paths.emplace_back(config.tls.key_file);
  paths.push_back(config.audit.archive_folder);
  for (const auto& server : config.servers) paths.emplace_back(server->key_file);
  for (const Sink& sink : config.monitoring.sinks) paths.emplace_back(sink.receiver.key_file);
  for (const Notifier& notifier : config.monitoring.notifiers) paths.emplace_back(notifier.receiver.key_file);
  std::erase(paths, std::filesystem::path());
  return paths;
}

}  // namespace

std::vector<std::string> SandboxReader::read_paths(json::Value list) {
  std::vector<std::string> paths;
  for (const json::Value entry : reader_.elements(list)) {
    const std::string path = expander_.path(entry);
    if (path.empty()) continue;
    if (!names_project(path)) listed_.emplace_back(entry, path);
    paths.push_back(path);
  }
  return paths;
}

Sandbox SandboxReader::read(json::Value value) {
  if (!value) return {};
  if (value.is_boolean() && !value.is_true()) return {.mode = Sandbox::Mode::off};
  if (!value.is_object()) {
    reader_.fault(value, R"(expected false, or a profile such as {"read": [], "write": [], "network": false}; )"
                         "leave it out for the default sandbox");
    return {};
  }
  Fields fields(reader_, value);
  Sandbox sandbox{
      .mode = Sandbox::Mode::profile, .read = read_paths(fields["read"]), .write = read_paths(fields["write"])};
  const json::Value network = fields["network"];
  sandbox.whole_network = network.is_true();
  if (network && !network.is_boolean() && !network.is_array())
    reader_.fault(network, R"(expected true, false, or a list such as ["api.example.com:443"])");
  for (const json::Value entry : network.elements()) {
    const auto text = expander_.text(entry, Expander::Secrecy::open, "host");
    if (!text) continue;
    if (auto pattern = HostPattern::parse(*text)) {
      sandbox.hosts.push_back(*std::move(pattern));
    } else {
      reader_.fault(entry, pattern.error());
    }
  }
  return sandbox;
}

void SandboxReader::finish(Config& config, std::vector<std::filesystem::path> policy_files, bool config_holds_secrets) {
  PrivatePaths& paths = config.private_paths;
  paths = {config.data_folder, state_folder(), secret_paths(config, expander_), std::move(policy_files)};
  if (config_holds_secrets) paths.secrets.push_back(config.file);
  for (const auto& [place, path] : listed_) {
    std::error_code error;
    if (const std::string objection = paths.objection_to(path); !objection.empty()) {
      reader_.fault(place, fmt::format("{} {}", path, objection));
    } else if (!std::filesystem::exists(path, error)) {
      reader_.fault(
          place, error ? fmt::format("cannot reach {}: {}", path, error.message())
                       : fmt::format("{} does not exist; make it first, or list the folder that it will be in", path));
    }
  }
}

}  // namespace mcpgate::config
