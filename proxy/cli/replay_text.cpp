#include "proxy/cli/replay_text.hpp"

#include "proxy/cli/listing.hpp"

namespace mcpgate::cli {
namespace {

std::string replay_table(json::Value groups, const std::string& heading) {
  Table table({heading, "SERVER", "TOOL", "WAS", "WOULD BE", "CALLS", "EXAMPLE"});
  for (const json::Value group : groups.elements()) {
    table.add({text_of(group["cause"]), text_of(group["server"]), text_of(group["tool"]), text_of(group["from"]),
               text_of(group["to"], "?"), std::string(group["calls"].raw()), text_of(group["example"])});
  }
  return table.empty() ? "" : '\n' + table.text();
}

}  // namespace

std::string replay_text(const history::ReplayReport& report) {
  const json::Document lists = json::Document::trusted(report.json());
  return report.summary() + replay_table(lists["changes"], "RULE OR POLICY") +
         replay_table(lists["cannot_tell"], "CANNOT TELL") + replay_table(lists["observed"], "OBSERVING RULE");
}

}  // namespace mcpgate::cli
