#include "proxy/config/project.hpp"
#include "support/command_process.hpp"
#include "support/config_fixture.hpp"

namespace mcpgate::cli {
namespace {

using config::StringMap;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ImportCommand : public test::ConfigFixture {
 protected:
  test::CommandProcess::Result import(const std::string& name, const std::string& text,
                                      const std::string& policy = "always_ask") {
    return test::CommandProcess({"import", home.write(name, text), "--policy", policy}).finish();
  }
};

TEST_F(ImportCommand, MovesADesktopFilesCredentialsIntoVariables) {
  const auto result = import("claude_desktop_config.json", R"({"globalShortcut": "", "mcpServers": {
    "work": {"command": "npx", "args": ["-y", "gh"], "env": {"GITHUB_TOKEN": "made-up-1", "PORT": 80}},
    "home": {"command": "npx", "args": ["--header", "Authorization:${AUTH}", "${file:/x}"], "env": {"GITHUB_TOKEN": "made-up-2", "AUTH": "Bearer made-up-3"}},
    "db": {"command": "pg", "args": ["postgres://me:made-up-4@db/app", "--api-key", "made-up-5"]}}})",
                             "auto");
  EXPECT_THAT(result.out + result.err, Not(HasSubstr("made-up")));
  EXPECT_THAT(result.err, HasSubstr(R"("args": ["stdio", "--server", "work"])"));
  for (const auto& [name, value] : StringMap{
           {"GITHUB_TOKEN", "1"}, {"GITHUB_TOKEN_2", "2"}, {"AUTH_2", "3"}, {"DB_SECRET", "4"}, {"DB_API_KEY", "5"}}) {
    EXPECT_THAT(result.err, HasSubstr("export " + name + "="));
    home.set(name, value);
  }
  const config::Config config = loaded(result.out);
  EXPECT_EQ(config.servers.at(0)->env, (StringMap{{"GITHUB_TOKEN", "1"}, {"PORT", "80"}}));
  EXPECT_EQ(config.servers.at(1)->env, (StringMap{{"GITHUB_TOKEN", "2"}, {"AUTH", "3"}}));
  EXPECT_THAT(config.servers.at(1)->args, ElementsAre("--header", "Authorization:${AUTH}", "${file:/x}"));
  EXPECT_THAT(config.servers.at(2)->args, ElementsAre("postgres://me:4@db/app", "--api-key", "5"));
  EXPECT_EQ(config.agents[0]->servers[2].toolset.default_config.policy, policy::PermissionPolicy::automatic);
}

TEST_F(ImportCommand, KeepsClaudeCodesReferencesButNoSecretDefault) {
  const auto result = import("app/.mcp.json", R"({"mcpServers": {
    "api": {"type": "http", "url": "${MCPGATE_TEST_BASE:-https://a.example}/mcp", "headersHelper": "x",
            "headers": {"Authorization": "Bearer ${API_KEY:-made-up}", "X-Api-Key": "made-up-2"}},
    "local": {"command": "node", "args": ["./server.js"]}, "socket": {"type": "ws", "url": "wss://a.example"}}})");
  EXPECT_THAT(result.out, Not(HasSubstr("made-up")));
  EXPECT_THAT(result.err, AllOf(HasSubstr("socket is left out"), HasSubstr("\"headersHelper\" is not carried over")));
  home.set("API_KEY", "1");
  home.set("API_X_API_KEY", "2");
  const config::Config config = loaded(result.out);
  EXPECT_EQ(config.servers.at(0)->url, "https://a.example/mcp");
  EXPECT_EQ(config.servers.at(0)->headers, (StringMap{{"Authorization", "Bearer 1"}, {"X-Api-Key", "2"}}));
  EXPECT_EQ(config.servers.at(1)->cwd, home.path / "app");
}

TEST_F(ImportCommand, GathersTheProjectsOfClaudeJson) {
  const config::Config config =
      loaded(import(".claude.json", R"({"mcpServers": {"a": {"url": "https://a.example"}}, "projects": {
    "/gone/one": {"mcpServers": {"a": {"url": "https://a.example"}, "off": {"command": "x"}}, "disabledMcpServers": ["off"]},
    "/gone/two": {"mcpServers": {"a": {"url": "https://b.example"}}}}})")
                 .out);
  ASSERT_EQ(config.servers.size(), 2);
  EXPECT_EQ(config.servers[1]->name, "a-2");
}

TEST_F(ImportCommand, TranslatesTheEditorsVariables) {
  home.set("TOKEN", "1");
  home.set("API_KEY", "2");
  const std::string servers =
      R"({"s": {"command": "npx -y pkg", "cwd": "sub", "env": {"A": "$${env:TOKEN}", "B": "${input:api-key}",
    "C": "${workspaceFolder}${/}x", "D": "${userHome}/${workspaceFolderBasename}"}},})";
  for (const auto& [name, text] :
       StringMap{{"app/.cursor/mcp.json", R"({"mcpServers": )" + servers + "}"},
                 {"app/.vscode/mcp.json", "// mine\n{\"inputs\": [], \"servers\": " + servers + "}"},
                 {"app/.vscode/settings.json", R"({"mcp": {"servers": )" + servers + "}}"}}) {
    const auto server = loaded(import(name, text).out).servers.at(0);
    EXPECT_EQ(server->env, (StringMap{{"A", "$1"}, {"B", "2"}, {"C", home.path / "app/x"}, {"D", home.path / "app"}}))
        << name;
    EXPECT_THAT(server->args, ElementsAre("-y", "pkg"));
    EXPECT_EQ(server->cwd, home.path / "app/sub");
  }
}

TEST_F(ImportCommand, ReadsAPluginsFileWithNothingAroundItsServers) {
  const auto server =
      loaded(import("plugin/.mcp.json", R"({"db": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}})").out).servers.at(0);
  EXPECT_EQ(server->command, home.path / "plugin/run");
}

TEST_F(ImportCommand, ReadsGeminisUrlsAndVariables) {
  home.set("TOKEN", "1");
  const config::Config config = loaded(import(".gemini/settings.json", R"({"mcpServers": {
    "a": {"httpUrl": "https://a.example/$TOKEN", "headers": {"Authorization": "Bearer $TOKEN"}},
    "b": {"command": "b", "args": ["$TOKEN.txt", "$5", "."], "env": {"KEY": "$TOKEN"}}}})")
                                           .out);
  EXPECT_EQ(config.servers.at(0)->url, "https://a.example/1");
  EXPECT_EQ(config.servers.at(0)->headers, (StringMap{{"Authorization", "Bearer 1"}}));
  EXPECT_EQ(config.servers.at(1)->env, (StringMap{{"KEY", "1"}}));
  EXPECT_THAT(config::in_project(*config.servers.at(1), "/shop").args, ElementsAre("1.txt", "$5", "/shop"));
}

TEST_F(ImportCommand, ReadsCodexsTomlWhoseStringsAreOnlyText) {
  home.set("TOKEN", "1");
  const config::Config config = loaded(import("config.toml", R"(
    [mcp_servers.z]
    command = "z"
    args = ["${TOKEN}", "$TOKEN"]
    env_vars = ["TOKEN"]
    [mcp_servers.a]
    url = "https://a.example"
    bearer_token_env_var = "TOKEN")")
                                           .out);
  EXPECT_THAT(config.servers.at(0)->args, ElementsAre("${TOKEN}", "$TOKEN"));
  EXPECT_EQ(config.servers.at(0)->env, (StringMap{{"TOKEN", "1"}}));
  EXPECT_EQ(config.servers.at(1)->headers, (StringMap{{"Authorization", "Bearer 1"}}));
}

TEST_F(ImportCommand, LeavesOffWhatTheUserSwitchedOff) {
  home.write(".gemini/mcp-server-enablement.json", R"({"off2": {"enabled": false}})");
  home.write("app/.claude/settings.local.json",
             R"({"disabledMcpjsonServers": ["off"], "permissions": {"deny": ["mcp__a__purge", "mcp__off2"]}})");
  for (const auto& [name, text] : StringMap{
           {".gemini/settings.json", R"({"mcp": {"excluded": ["off"]}, "mcpServers": {"off": {"command": "x"},
              "Off2": {"command": "x"}, "a": {"command": "a", "includeTools": ["read", "purge"], "excludeTools": ["purge"]}}})"},
           {"app/.mcp.json",
            R"({"mcpServers": {"off": {"command": "x"}, "off2": {"command": "x"}, "a": {"command": "a"}}})"},
           {"mcp_config.json",
            R"({"mcpServers": {"a": {"serverUrl": "https://a.example", "disabledTools": ["purge"]}}})"},
           {"opencode.json",
            R"({"tools": {"a_purge": false, "off2_*": false}, "mcp": {"a": {"type": "local", "command": ["a"]},
              "off": {"type": "local", "command": ["x"], "enabled": false}, "off2": {"type": "local", "command": ["x"]}}})"},
           {"config.toml",
            "[mcp_servers]\noff = {command = 'x', enabled = false}\na = {command = 'a', enabled_tools = ['read']}"}}) {
    const config::Config config = loaded(import(name, text).out);
    ASSERT_EQ(config.servers.size(), 1) << name;
    EXPECT_TRUE(config.agents[0]->servers[0].toolset.setting("read").enabled) << name;
    EXPECT_FALSE(config.agents[0]->servers[0].toolset.setting("purge").enabled) << name;
  }
}

TEST_F(ImportCommand, PrintsNoConfigWhenThereIsNothingToImport) {
  for (const auto& result :
       {import("a.json", "{}"), import("a.json", "{"), import("a.json", R"({"mcpServers": {"a": 5}})"),
        import("a.json", R"({"mcpServers": {"a": {"command": "x"}}})", "never")}) {
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
  }
}

}  // namespace
}  // namespace mcpgate::cli
