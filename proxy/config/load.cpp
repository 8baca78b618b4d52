#include "proxy/config/load.hpp"

#include <algorithm>
#include <set>

#include "mcp/json/writer.hpp"
#include "policy/secrets/personal_data.hpp"
#include "policy/secrets/scanner.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/data_folder.hpp"
#include "proxy/config/files.hpp"
#include "proxy/config/followed_bundle.hpp"
#include "proxy/config/gateway_reader.hpp"
#include "proxy/config/rules_reader.hpp"
#include "proxy/config/server_reader.hpp"
#include "proxy/config/source_file.hpp"

namespace mcpgate::config {
namespace {

using Errors = std::vector<std::string>;

// Not mask_json, which would also hide a reference or a schema that stands under a name like "password".
std::string with_secrets_masked(json::Value value, const policy::SecretScanner& scanner) {
  std::string text;
  const char* copied = value.raw().data();
  for (const json::Node& node : std::span(value.node(), value.node()->extent)) {
    const json::Value part(&node);
    if (scanner.find(part.string()).empty()) continue;
    text.append(copied, part.raw().begin()).append(json::quote(scanner.mask(part.string())));
    copied = part.raw().end();
  }
  return text.append(copied, value.raw().end());
}

class Loader {
 public:
  Loader(const Source& source, SourceFile file)
      : source_(source), files_{std::move(file)}, expander_(reader_, absolute_path(source.file).parent_path()) {
    config_.file = absolute_path(source.file);
    const std::filesystem::path folder = source.data_folder.empty() ? default_data_folder() : source.data_folder;
    if (folder.empty() && !source.without_secrets)
      errors_.emplace_back("HOME is not set, so there is no data folder; give --data or MCPGATE_DATA");
    config_.data_folder = folder.empty() ? folder : absolute_path(folder);
    expander_.allow_unresolved(source.without_secrets);

    listen_ = parse_address(source.listen);
    if (!listen_ && !source.listen.empty())
      errors_.emplace_back("--listen: expected HOST:PORT, such as 127.0.0.1:8787");
  }

  std::expected<Config, Errors> load() && {
    read_file_members(files_.front().document.root());
    config_.secrets = expander_.secrets();
    std::ranges::move(expander_.unresolved(), std::back_inserter(config_.unresolved));
    // What is wrong with a value that was left out says nothing about the file.
    reader_.withdraw([&](const json::Complaint& fault) { return expander_.is_unresolved(fault.place); });
    config_.policy.secrets = std::make_shared<const policy::SecretScanner>(config_.secrets, nullptr, personal_);
    std::vector<std::string>& policy_files = config_.policy.automatic.config_files;
    for (const SourceFile& file : files_) policy_files.push_back(absolute_path(file.path));
    sandboxes_.finish(config_, {policy_files.begin(), policy_files.end()},
                      expander_.shown(files_.front().document.root()).contains("[masked]"));
    for (const SourceFile& file : files_)
      std::ranges::move(file.describe(reader_.faults()), std::back_inserter(errors_));
    std::ranges::copy(expander_.secret_files(), std::back_inserter(config_.policy.automatic.config_files));
    std::ranges::copy(rules_.globs, std::back_inserter(policy_files));
    if (errors_.empty() && reader_.faults().empty()) {
      write_stored_forms();
      return std::move(config_);
    }
    for (const json::Complaint& fault : reader_.faults()) {
      if (!fault.place) errors_.push_back(files_.front().path.string() + ": " + fault.message);
    }
    for (std::string& error : errors_) error = config_.policy.secrets->mask(error);
    return std::unexpected(std::move(errors_));
  }

 private:
  void read_file_members(json::Value root) {
    if (!root["name"] && (root["mcpServers"] || root["servers"])) {
      reader_.fault(root, "this is a host's list of servers; `mcpgate import` turns it into a gateway config");
      return;
    }
    Fields top(reader_, root);
    Fields gateway(reader_, top["gateway"]);
    reader_.as(json::Kind::string, top["$schema"]);
    read_agents(top, gateway["agents"]);
    read_gateway(reader_, expander_, gateway, listen_, config_);
    personal_ = policy::PersonalData::read(reader_, gateway["mask"]);
    rules_ = read_rules(reader_, expander_, gateway, source_, files_, config_);
    std::ranges::move(rules_.errors, std::back_inserter(errors_));
  }

  void read_agents(Fields& top, json::Value others) {
    FileServers servers(reader_, expander_, sandboxes_);
    std::set<std::string> names;
    const auto add = [&](Fields& fields) {
      const auto& agent = agents_.emplace_back(std::make_shared<Agent>(read_agent(reader_, fields, servers)));
      servers.finish_agent();
      if (!agent->name.empty() && !names.insert(agent->name).second)
        reader_.fault(fields["name"], "another agent has this name");
    };
    add(top);
    for (const json::Value other : reader_.elements(others)) {
      Fields fields(reader_, other);
      add(fields);
    }
    config_.agents.assign(agents_.begin(), agents_.end());
    config_.servers = servers.all();
  }

  void write_stored_forms() {
    const auto masked = [&](std::string text) {
      return with_secrets_masked(json::Document::trusted(std::move(text)).root(), *config_.policy.secrets);
    };
    json::Array rule_files;
    const auto& packs = config_.policy.automatic.pack_digests;
    for (const SourceFile& file : std::span(files_).subspan(1)) rule_files.raw(expander_.shown(file.document.root()));
    std::string stored_form = masked(json::Object()
                                         .merge(expander_.shown(files_.front().document.root()))
                                         .optional_raw("rule_file_contents", files_.size() > 1 ? rule_files.take() : "")
                                         .optional_raw("list_file_digests", rules_.list_digests)
                                         .optional_raw("pack_digests", packs.empty() ? "" : json::string_array(packs))
                                         .take());
    config_.local_rules = std::make_shared<const LocalRules>(std::move(rules_.sets), std::move(stored_form));
    combine_rules(config_);
    for (const auto& agent : agents_) agent->definition = masked(std::move(agent->definition));
  }

  const Source& source_;
  std::vector<SourceFile> files_;  // the config, then its rule files
  Reader reader_;
  Expander expander_;
  SandboxReader sandboxes_{reader_, expander_};
  std::optional<Address> listen_;
  std::vector<std::shared_ptr<Agent>> agents_;
  Config config_;
  ReadRules rules_;
  std::shared_ptr<const policy::PersonalData> personal_;

  Errors errors_;
};

}  // namespace

std::expected<Config, Errors> load(const Source& source) {
  auto file = source.text.empty() ? SourceFile::read(source.file)
                                  : SourceFile{source.file, json::Document::trusted(source.text)};
  if (!file) return std::unexpected(Errors{file.error()});
  return Loader(source, *std::move(file)).load();
}

}  // namespace mcpgate::config
