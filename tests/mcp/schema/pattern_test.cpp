#include "mcp/schema/pattern.hpp"

#include <gtest/gtest.h>

#include "mcp/regex_cost.hpp"

namespace mcpgate::schema {
namespace {

std::optional<bool> pattern_finds(std::string_view source, std::string_view text) {
  const auto pattern = Pattern::compile(source);
  auto budget = mcp::WorkBudget::of_steps(3'000'000);
  EXPECT_TRUE(pattern) << source << ": " << pattern.error();
  return pattern ? pattern->search(text, budget) : std::nullopt;
}

TEST(Pattern, VerdictsAreJavaScripts) {
  struct Case {
    std::string_view source, matching, other;
  };
  for (const auto& [source, matching, other] : std::initializer_list<Case>{{"^a$", "a", "a\n"},
                                                                           {"^.$", "😀", "\r"},
                                                                           {"^.$", "\u0085", "\u2028"},
                                                                           {R"(^\s$)", "\uFEFF", "\u0085"},
                                                                           {R"(^[^\S]$)", "\v", "a"},
                                                                           {R"(^\d$)", "7", "٧"},
                                                                           {R"(^\w$)", "_", "é"},
                                                                           {R"(a\b)", "aé", "ab"},
                                                                           {R"(\B)", "ab", "aéb"},
                                                                           {"^[^]$", "\n", ""},
                                                                           {"a[]|b", "b", "a]"},
                                                                           {R"(^\u00e9\u{1F600}$)", "é😀", "é"},
                                                                           {R"(^\uD83D\uDE00$)", "😀", "a"},
                                                                           {R"(^a\:b$)", "a:b", "a\\:b"},
                                                                           {"^[a[]+$", "a[", "]"},
                                                                           {"^[[:alpha:]]$", "a]", "a"},
                                                                           {R"(^[\w-.]+$)", "a-.", ","},
                                                                           {"^a{,2}$", "a{,2}", "aa"},
                                                                           {R"(^(?=.*\d)(?!x).+$)", "a1", "x1"},
                                                                           {"(?<!a)b", "cb", "ab"},
                                                                           {R"(^\p{L}+$)", "héЖ", "a1"},
                                                                           {R"(^\p{Script=Greek}$)", "λ", "l"},
                                                                           {R"(^(?<q>a|b)\k<q>$)", "bb", "ab"},
                                                                           {R"(^(a)?\1b$)", "b", "ab"},
                                                                           {R"(^\1\cJ[\b]$)", "\1\n\b", "1"},
                                                                           {R"(^\A\Q$)", "AQ", ""},
                                                                           {"(?i)^(?P<n>ab)$", "AB", "b"},
                                                                           {"(?=a)b?a", "a", "b"}}) {
    EXPECT_EQ(pattern_finds(source, matching), true) << source;
    EXPECT_EQ(pattern_finds(source, other), false) << source;
  }
}

TEST(Pattern, LargeCountsAreExact) {
  for (const std::string unit : {"[a-z]", "(a|\\n)", "\\p{L}"}) {
    const std::string source = "^" + unit + "{1500,4096}$";
    for (const std::size_t size : {1499, 1500, 2500, 4096, 4097}) {
      EXPECT_EQ(pattern_finds(source, std::string(size, 'a')), size >= 1500 && size <= 4096) << source << size;
    }
  }
  EXPECT_EQ(pattern_finds("^.{0,200000}$", std::string(200'000, 'a')), true);
  EXPECT_EQ(pattern_finds("^.{0,200000}$", std::string(200'001, 'a')), false);
}

TEST(Pattern, RunawayBacktrackingEndsInAVerdictOrInDoubt) {
  const std::string text = std::string(100'000, 'a') + "!";
  EXPECT_EQ(pattern_finds("^(a+)+$", text), false);
  EXPECT_EQ(pattern_finds("^(?=a)(a+)+$", text), std::nullopt);
  EXPECT_EQ(pattern_finds("a.{0,20000}b", text), std::nullopt);
  EXPECT_EQ(pattern_finds("(?=a*b)", text), std::nullopt);
  EXPECT_EQ(pattern_finds("^(?:(?!b).)*$", text), true);
}

TEST(Pattern, OneThatOutgrowsTheAutomatonsCacheIsPaidForInAdvance) {
  const auto pattern = Pattern::compile("[ab]*a[ab]{40}c").value();
  const std::string text(100'000, 'a');
  auto budget = mcp::WorkBudget::of_steps(10'000'000);
  EXPECT_EQ(pattern.search(text, budget), false);
  EXPECT_EQ(pattern.search(text, budget), std::nullopt);
  EXPECT_TRUE(budget.exhausted());
}

TEST(Pattern, EverydayOnesLeaveTheBudgetToOthers) {
  const std::string text(1'000'000, 'a');
  for (const char* source :
       {"^[A-Za-z0-9+/]*={0,2}$", "^(?:[a-z0-9+/]{4})*(?:[a-z]{2}==|[a-z]{3}=)?$", "^[a-z]{1,64}.*$"}) {
    auto budget = mcp::WorkBudget::of_steps(1'000'000);
    EXPECT_EQ(Pattern::compile(source).value().search(text, budget), true) << source;
  }
}

TEST(RegexCost, CountsThePlacesThatTakeSeveralCharacters) {
  for (const auto& [source, places] :
       std::initializer_list<std::pair<const char*, int>>{{"abc|def", 0},
                                                          {"[ab]*a[ab]{40}c", 41},
                                                          {"(a|b){2,30}", 30},
                                                          {R"((?:\d{3}-){4,})", 12},
                                                          {R"(\p{L}{5}\.\[)", 5},
                                                          {R"([\]{9}]a{99})", 1},
                                                          {"a{,}.{", 1},
                                                          {"^(?:a|b){1,400}$", 0},
                                                          {"^[ab]{0,900}a[ab]{90}", 90}}) {
    EXPECT_EQ(mcp::RegexCost(source).places(), places) << source;
  }
}

TEST(Pattern, WhatJavaScriptRefusesIsRefused) {
  for (const char* source : {"(", ")", "[a", "a**", "*", "a{2,1}", "[b-a]", "\\", "(?>a)", "a++", "(*UTF)a"}) {
    EXPECT_FALSE(Pattern::compile(source)) << source;
  }
}

TEST(Pattern, OneThatIsDearToCompileIsRefusedOrBacktracks) {
  EXPECT_TRUE(Pattern::compile(std::string(32'768, 'a')));
  EXPECT_FALSE(Pattern::compile(std::string(32'769, 'a')));
  std::string letters = "^";
  for (int count = 0; count < 101; ++count) letters += "\\p{L}";
  EXPECT_LT(Pattern::compile(letters).value().size(), 1000);
  EXPECT_EQ(pattern_finds(letters, std::string(101, 'a')), true);
  EXPECT_EQ(pattern_finds(letters, std::string(100, 'a')), false);
}

}  // namespace
}  // namespace mcpgate::schema
