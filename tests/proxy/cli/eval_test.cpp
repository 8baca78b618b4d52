#include <gmock/gmock.h>

#include <fstream>
#include <utility>

#include "mcp/json/document.hpp"
#include "support/command_process.hpp"

namespace mcpgate::test {
namespace {

CommandProcess::Result evaluate(const std::vector<std::string>& lines) {
  const auto file = std::filesystem::temp_directory_path() / ("mcpgate-eval-" + std::to_string(getpid()) + ".json");
  std::ofstream(file) << R"({"name": "a", "mcp_servers": [{"type": "stdio", "name": "files", "command": "true"}],
    "tools": [{"type": "agent_toolset_20260401", "configs": [{"name": "bash", "permission_policy": {"type": "auto"}}]},
              {"type": "mcp_toolset", "mcp_server_name": "files", "default_config": {"permission_policy": {"type": "auto"}}}],
    "gateway": {"auto": {"workspace": ["/workspace"]}}})";
  CommandProcess process({"eval", "--config", file});
  for (const auto& line : lines) process.type(line);
  auto result = process.finish();
  std::filesystem::remove(file);
  return result;
}

TEST(Eval, PrintsEachCallWithItsDecision) {
  const auto result = evaluate(
      {R"({"tools":[{"mcp_server_name":"files","name":"write_file"}],"events":[)"
       R"({"type":"agent.tool_use","id":"1","name":"bash","input":{"command":"rm -rf /workspace/reports"}},)"
       R"({"type":"agent.tool_use","id":"2","name":"read","input":{"file_path":"a","n":1.10}},)"
       R"({"type":"agent.mcp_tool_use","id":"3","mcp_server_name":"files","name":"write_file","input":{"path":"/workspace/a"}},)"
       R"({"type":"agent.mcp_tool_use","id":"4","mcp_server_name":"other","name":"write_file","input":{}}]})"});
  ASSERT_EQ(result.status, 0) << result.err;
  const auto output = json::Document::trusted(result.out);
  std::vector<json::Value> events;
  for (const auto event : output["events"].elements()) events.push_back(event);
  ASSERT_EQ(events.size(), 4U);
  EXPECT_EQ(events[0]["evaluation"].raw(),
            R"({"type":"auto","evaluated_permission":{"type":"deny","reason_code":"high_risk"}})");
  EXPECT_EQ(events[1]["evaluation"]["type"].string(), "always_allow");
  EXPECT_EQ(events[1]["input"]["n"].raw(), "1.10");
  EXPECT_EQ(events[2]["gateway"]["reason"]["code"].string(), "workspace_edit");
  EXPECT_EQ(events[3]["gateway"]["reason"]["code"].string(), "unknown_tool");
}

TEST(Eval, ABadLineIsNamedAndTheOthersAreStillDecided) {
  const auto result = evaluate({"[]", R"({"events":[{"type":"agent.tool_use"}]})", R"({"events":[]})"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("line 2: /events/0 needs a name"));
  EXPECT_EQ(result.out,
            "{\"error\":\"line 1: expected an object with an array of events\"}\n"
            "{\"error\":\"line 2: /events/0 needs a name\"}\n{\"events\":[]}\n");
}

}  // namespace
}  // namespace mcpgate::test
