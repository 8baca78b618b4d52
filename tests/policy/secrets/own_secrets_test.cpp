#include "policy/secrets/own_secrets.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <span>

#include "mcp/base64.hpp"

namespace mcpgate::policy {
namespace {

std::string random_word(std::mt19937& random, std::size_t size) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ123456789?>";
  std::string word;
  while (word.size() < size) word += letters[random() % letters.size()];
  return word;
}

std::string in_lines(std::string_view text, std::size_t width) {
  std::string lines;
  for (std::size_t at = 0; at < text.size(); at += width) lines.append(text.substr(at, width)).append("\r\n");
  return lines;
}

TEST(OwnSecrets, ASecretOfAnyLengthIsWithheldAtAnyPlaceInEachEncoding) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string secret = random_word(random, 8 + (random() % 60));
    const OwnSecrets secrets({}, {secret, random_word(random, 8 + (random() % 60))});
    const std::string before = random_word(random, random() % 80);
    const std::string after = random_word(random, random() % 5);
    const std::string text = fmt::format("{}{}{}", before, secret, after);
    EXPECT_EQ(secrets.withhold(text), fmt::format("{}[masked:configured]{}", before, after));

    std::string shown = secrets.withhold(in_lines(mcp::to_base64(text), 76)).value_or(text);
    std::erase_if(shown, [](char c) { return c == '\r' || c == '\n'; });
    const std::string decoded = mcp::from_base64(shown).value_or(text);
    EXPECT_TRUE(decoded.starts_with(before) && decoded.ends_with(after) && !decoded.contains(secret.substr(2, 5)))
        << text;
    EXPECT_TRUE(secrets.withhold(mcp::to_base64url(text))) << text;
    EXPECT_TRUE(secrets.withhold(in_lines(fmt::format("{:02X}", fmt::join(std::as_bytes(std::span(text)), "")), 60)))
        << text;
  }
}

TEST(OwnSecrets, APartGivesAwayOnlyARandomKey) {
  const std::string key = "Zk3vQ8sLw1Xr7TnB5yHd2MfC9gJp4UeA6oKi0WxNbVc";
  const OwnSecrets secrets({key}, {"https://hooks.example.com/services/T0123"});
  for (std::size_t at = 0; at + 16 <= key.size(); ++at) {
    EXPECT_EQ(secrets.withhold("(" + key.substr(at, 16) + ")"), "([masked:configured])");
    EXPECT_EQ(secrets.withhold("(" + key.substr(at, 15) + ")"), std::nullopt);
  }
  EXPECT_EQ(secrets.withhold("https://hooks.example.com/services/"), std::nullopt);
}

TEST(OwnSecrets, OnlyTheStringsThatHoldOneChange) {
  const OwnSecrets secrets({}, {"pass/word \"1\""});
  const auto withheld = [&](const char* text) { return secrets.withhold(json::Document::trusted(text).root()); };
  EXPECT_EQ(withheld(R"({"n": 1.50, "a": "\u00e9 ordinary", "pass\/w\u006frd \"1\"": ["?p=pass%2Fword%20%221%22"]})"),
            R"({"n": 1.50, "a": "\u00e9 ordinary", "[masked:configured]": ["?p=[masked:configured]"]})");
  EXPECT_EQ(withheld(R"({"password": "somebody else's", "token": "Bearer abcdefgh12345678"})"), std::nullopt);
}

}  // namespace
}  // namespace mcpgate::policy
