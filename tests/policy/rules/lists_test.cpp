#include <gmock/gmock.h>

#include "policy/rules/list_file.hpp"
#include "support/trial.hpp"

namespace mcpgate::policy {
namespace {

using namespace std::string_literals;

// "yes", "no", or "doubt" if a deny rule takes the value for listed and also, with `not`, for unlisted.
std::string is_listed(const std::string& entries, const std::string& value, const std::string& options = "") {
  const json::Document lists = test::hand_written(R"({"l":)" + entries + '}');
  const auto denies = [&](const std::string& modifier) {
    test::Trial trial;
    const std::string entry = R"({"arg":"/v","in_list":"l")" + options + modifier + '}';
    trial.load(test::hand_written(R"([{"id":"r","effect":"deny","when":[)" + entry + "]}]").root(), {},
               {.lists = {lists.root()}});
    return trial.outcome(R"({"v":)" + value + '}') != "allow";
  };
  if (!denies("")) return "no";
  return denies(R"(,"not":true,"if_missing":false)") ? "doubt" : "yes";
}

TEST(Lists, HoldTextsNumbersAndGlobs) {
  const std::string list = R"(["shop", "Été", 100, "acme/*"])";
  EXPECT_EQ(is_listed(list, R"("shop")"), "yes");
  EXPECT_EQ(is_listed(list, R"("acme/site")"), "yes");
  EXPECT_EQ(is_listed(list, R"("Shop")"), "no");
  EXPECT_EQ(is_listed(list, R"("http://shop/")"), "yes");
  EXPECT_EQ(is_listed(list, "100"), "yes");
  EXPECT_EQ(is_listed(list, "101"), "no");
  EXPECT_EQ(is_listed(list, "1e2"), "doubt");
  EXPECT_EQ(is_listed(list, R"(["shop"])"), "doubt");
  for (const char* value : {R"("SHOP")", R"("éTÉ")", R"("\u017Fhop")", R"("ACME/a")"})
    EXPECT_EQ(is_listed(list, value, R"(,"ignore_case":true)"), "yes") << value;
}

TEST(Lists, AUrlIsListedIfItsHostIs) {
  const std::string list = R"(["Example.com", "*.example.net"])";
  for (const char* value : {R"("https://EXAMPLE.com.:8443/a")", R"("http://a.b.example.net")", R"("a.example.net")"})
    EXPECT_EQ(is_listed(list, value), "yes") << value;
  for (const char* value : {R"("https://example.org/a.example.net")", R"("example.org/a.example.net")",
                            R"("https://example.com.example.org")", R"("https://example.net")"})
    EXPECT_EQ(is_listed(list, value), "no") << value;
  for (const char* value : {R"("example.com/a")", R"("ann@example.com")", R"("https://example.com\\@example.org/")"})
    EXPECT_EQ(is_listed(list, value), "doubt") << value;
}

TEST(Lists, PathsAreTestedAsPaths) {
  const json::Document lists = test::hand_written(R"({"l":["/srv/a.txt", "~/b", "*.pem", "/etc/*"]})");
  test::Trial trial;
  trial.load(test::hand_written(R"([{"id":"r","effect":"deny","when":[{"target":"path","in_list":"l"}]}])").root(), {},
             {.lists = {lists.root()}});
  trial.tool = test::tool_named("read_file", R"({"properties":{"path":{"type":"string"}}})");
  const auto read = [&](std::string_view path) { return trial.outcome(json::Object().string("path", path).take()); };
  for (const char* path : {"/srv/./a.txt", "/srv/a.t*", "/home/me/b", "/srv/key.pem", "/etc/a/b"})
    EXPECT_EQ(read(path), "deny r") << path;
  for (const char* path : {"/srv/b.txt", "/srv/*.md"}) EXPECT_EQ(read(path), "allow") << path;
}

TEST(ListFiles, LoadAsEditorsAndSpreadsheetsSaveThem) {
  for (const std::string& bytes :
       {"shop\ncafé\n"s, "\uFEFFshop\r\ncafé\r\n\r\n"s, "shop\rcafé"s, "# Ours, sorted\n  shop\t\ncafé\u00A0 # new\n"s,
        "\"shop\",,\r\n\"café\",,\r\n,,\r\n"s, "sep=;\nshop;\ncafé;\n\x1A"s, "shop\r\ncaf\xE9\r\n"s,
        "\xFF\xFEs\0h\0o\0p\0\r\0\n\0c\0a\0f\0\xE9\0"s, "\xFE\xFF\0s\0h\0o\0p\0\n\0c\0a\0f\0\xE9"s,
        "\uFEFF[\"shop\", \"café\"]"s}) {
    EXPECT_EQ(list_file_entries(bytes, ""), (std::vector<std::string>{"shop", "café"})) << bytes;
  }
  EXPECT_EQ(list_file_entries("#general\n\"Acme, \"\"Inc\"\"\"\n", ""),
            (std::vector<std::string>{"#general", "Acme, \"Inc\""}));
  EXPECT_EQ(
      list_file_entries(
          "\uFEFFOurs, sorted\r\n\r\nOwner;Repo\r\n\"ann\n\"\"a\"\"\";\r\nann, bob;shop\r\nfay;\r\n;billing", "repo"),
      (std::vector<std::string>{"shop", "billing"}));
}

TEST(ListFiles, OneThatWouldBeMisreadIsRefusedWithTheCause) {
  for (const auto& [bytes, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"shop\nann,billing\n", "line 2: it has several columns"},
           {"\"shop\n", "never closed"},
           {"1.23457E+11\n", "rounded"},
           {"PK\x03\x04", "workbook"},
           {"cafe\u0301", "NFD"},
           {"\u201Cshop\u201D", "smart quote"},
           {"s\0h\0"s, "save it as"},
           {"\xEC\xE0\xE3\xE0\xE7\xE8\xED", "save it as"}}) {
    EXPECT_THAT(list_file_entries(bytes, "").error(), testing::HasSubstr(cause));
  }
  EXPECT_THAT(list_file_entries("owner,repos\n", "repo").error(), testing::HasSubstr(R"(did you mean "repos"?)"));
}

}  // namespace
}  // namespace mcpgate::policy
