#include "proxy/config/rules_reader.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "mcp/json/writer.hpp"
#include "policy/rules/parse.hpp"
#include "proxy/config/files.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::config {
namespace {

class RulesReader {
 public:
  RulesReader(json::Reader& reader, Expander& expander, std::vector<SourceFile>& files, Config& config)
      : reader_(reader), expander_(expander), files_(files), config_(config) {}

  void add_members(json::Fields& fields) {
    rules_.push_back(fields["rules"]);
    rate_limits_.push_back(fields["rate_limits"]);
    context_.lists.push_back(fields["lists"]);
  }

  // `name` is absent for one that the command line gave.
  void add_file(const std::string& path, json::Value name) {
    if (path.empty() || !paths_.insert(path).second) return;
    auto file = SourceFile::read(path);
    if (!file) return reader_.fault(name, file.error());
    const json::Value root = files_.emplace_back(*std::move(file)).document.root();
    if (root.is_array()) return rules_.push_back(root);
    json::Fields fields(reader_, root);
    add_members(fields);
  }

  std::string finish() {
    for (const auto& server : config_.servers) {
      for (const auto& [tool, alias] : server->aliases) context_.aliases.push_back({server->name, tool, alias});
    }
    const std::string home = environment("HOME").value_or("");
    context_.home = config_.policy.home = home.empty() ? home : absolute_path(home).string();
    context_.read_file = [this](json::Value name) { return read_list_file(name); };
    policy::ParsedRules parsed = policy::parse_rules(rules_, rate_limits_, context_);
    for (json::Complaint& fault : parsed.faults) reader_.fault(fault.place, std::move(fault.message));
    config_.policy.rules = std::move(parsed.rules);
    config_.policy.rate_limits = std::move(parsed.rate_limits);
    json::Object digests;
    for (const auto& [name, digest] : digests_) digests.string(name, digest);
    return digests_.empty() ? "" : digests.take();
  }

 private:
  // A relative path starts beside the file that names it.
  std::expected<std::string, std::string> read_list_file(json::Value name) {
    const auto owner = std::ranges::find_if(files_, [&](const SourceFile& file) {
      const std::string_view text = file.document.text();
      return std::less_equal()(text.begin(), name.raw().begin()) && std::less()(name.raw().begin(), text.end());
    });
    const std::string path = expander_.path(name, absolute_path(owner->path).parent_path());
    if (path.empty()) return std::unexpected("its path is at fault");
    auto bytes = read_file(path);
    if (!bytes) return std::unexpected(path + ": " + bytes.error());
    config_.policy.automatic.config_files.push_back(path);
    digests_[std::string(name.string())] += transport::to_hex(transport::sha256({*bytes}).view());
    return bytes;
  }

  json::Reader& reader_;
  Expander& expander_;
  std::vector<SourceFile>& files_;
  Config& config_;
  std::set<std::string> paths_;
  std::vector<json::Value> rules_;
  std::vector<json::Value> rate_limits_;
  policy::RuleContext context_;
  std::map<std::string, std::string> digests_;
};

}  // namespace

std::string read_rules(json::Reader& reader, Expander& expander, json::Fields& gateway,
                       const std::vector<std::string>& more_files, std::vector<SourceFile>& files, Config& config) {
  RulesReader rules(reader, expander, files, config);
  rules.add_members(gateway);
  for (const json::Value name : reader.elements(gateway["rule_files"])) rules.add_file(expander.path(name), name);
  for (const std::string& path : more_files) rules.add_file(absolute_path(path), {});
  json::Fields marks(reader, gateway["marks"]);
  if (const auto seconds = reader.number(marks["seconds"], 1, 31'622'400)) config.mark_lifetime = Seconds(*seconds);
  return rules.finish();
}

}  // namespace mcpgate::config
