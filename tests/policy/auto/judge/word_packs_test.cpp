#include <gmock/gmock.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "policy/auto/judge/conversation.hpp"
#include "policy/auto/packs/load.hpp"
#include "policy/auto/packs/pack.hpp"
#include "policy/auto/words/cue.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::test {
namespace {

std::string text_of_file(const std::filesystem::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator(file), {}};
}

// The first fault, or else nothing and the packs in `settings`.
std::string load_words(const std::vector<std::string>& texts, policy::AutoSettings& settings) {
  std::vector<json::Document> documents;
  std::vector<json::Value> roots;
  documents.reserve(texts.size());
  roots.reserve(texts.size());
  for (const auto& text : texts) roots.push_back(documents.emplace_back(hand_written(text)).root());
  const auto packs = policy::load_packs(roots);
  if (packs) settings.packs = *packs;
  return packs ? "" : packs.error().front().message;
}

TEST(WordPacks, TheBuiltInOnesFitTheSchemaAndTheirExamples) {
  std::vector<std::string> texts;
  for (const auto& file : policy::packs::embedded_files()) {
    if (file.section == "verbs" || file.section == "languages") texts.emplace_back(file.text);
  }
  ASSERT_EQ(texts.size(), 6U);
  policy::AutoSettings settings;
  EXPECT_EQ(load_words(texts, settings), "");
}

TEST(WordPacks, TheSchemaHasTheKindsOfWordThatTheCodeHas) {
  const auto schema = json::Document::trusted(text_of_file("docs/schemas/pack.schema.json"));
  std::vector<std::string_view> keys;
  for (const auto member : schema["$defs"]["language"]["properties"]["words"]["properties"].members())
    keys.push_back(member.key);
  EXPECT_THAT(keys, testing::UnorderedElementsAreArray(policy::cue_names));
}

TEST(WordPacks, EveryListThatTheCodeNamesExists) {
  int named = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("policy/auto")) {
    const auto source = entry.path().extension() == ".cpp" ? text_of_file(entry.path()) : "";
    for (const std::string_view use : {"among<\"", "word_list<\""}) {
      for (auto at = source.find(use); at != std::string::npos; at = source.find(use, at + 1), ++named) {
        const auto name = source.substr(at + use.size(), source.find('"', at + use.size()) - at - use.size());
        EXPECT_NO_THROW(policy::word_list_named(name)) << name;
      }
    }
  }
  EXPECT_GT(named, 80);
}

TEST(WordPacks, AnOperatorAddsVerbsAndWords) {
  Conversation session;
  EXPECT_EQ(session.call("yeet_file", R"({"file_id":"a1"})"), "ask tool_write");
  ASSERT_EQ(load_words({R"({
    "verbs": [{"acts": ["delete"], "words": ["yeet", "lösche"], "examples": ["yeet_file"]},
              {"acts": ["read"], "words": ["peruse"]}],
    "languages": [{"name": "german", "words": {"fillers": ["bitte"], "conditions": ["morgen"]},
                   "examples": [{"says": "Lösche bitte a1", "asks": ["delete"]}, {"says": "Lösche morgen a1"}]}]})"},
                       session.settings),
            "");
  EXPECT_EQ(session.call("yeet_file", R"({"file_id":"a1"})"), "ask tool_delete");
  EXPECT_EQ(session.call("peruse_file"), "allow read_only");
  EXPECT_EQ(session.call("peruse_and_delete_file"), "ask tool_delete");
  session.memory.add_user_message("Lösche bitte a1", session.settings);
  EXPECT_EQ(session.call("yeet_file", R"({"file_id":"a1"})"), "allow user_requested");
  EXPECT_EQ(session.call("delete_file", R"({"file_id":"a1"})"), "allow user_requested");
}

TEST(WordPacks, AFaultyOneIsRefusedWithItsReason) {
  const auto packs = std::to_array<std::pair<std::string, std::string>>({
      {R"({"verbs": [{"acts": ["read"], "words": ["delete"]}]})", "is a verb of other acts"},
      {R"({"verbs": [{"acts": ["zap"], "words": ["zap"]}]})", "/verbs/0/acts/0"},
      {R"({"verbs": [{"acts": ["pay"], "words": ["zelle-"]}]})", "only Cyrillic"},
      {R"({"verbs": [{"acts": ["pay"], "words": ["zelle"], "examples": ["venmo_send"]}]})", "venmo_send"},
      {R"({"languages": [{"name": "a", "words": {"filers": ["a"]}}]})", "filers"},
      {R"({"languages": [{"name": "a", "examples": [{"says": "Maybe delete a1", "asks": ["delete"]}]}]})", "Maybe"},
  });
  for (const auto& [pack, fault] : packs) {
    policy::AutoSettings settings;
    EXPECT_THAT(load_words({pack}, settings), testing::HasSubstr(fault));
  }
}

}  // namespace
}  // namespace mcpgate::test
