#include "proxy/sessions/announcements.hpp"

#include <gtest/gtest.h>

#include "proxy/sessions/api_sessions.hpp"

namespace mcpgate::sessions {
namespace {

std::shared_ptr<ApiSession> announcer() { return std::make_shared<ApiSession>(SessionRecord{.id = "sesn_a"}, nullptr); }

TEST(Announcements, AreGoodForOneCallOfTheirPrincipal) {
  Announcements announcements;
  const auto session = announcer();
  announcements.add("sam", "toolu_1", session);
  announcements.add("sam", "toolu_1", session);
  EXPECT_EQ(announcements.take("kim", "toolu_1"), nullptr);
  EXPECT_EQ(announcements.take("sam", "toolu_1"), session);
  EXPECT_EQ(announcements.take("sam", "toolu_1"), nullptr);
}

TEST(Announcements, LapseWithTimeAndWithTheirSession) {
  Announcements announcements;
  const auto session = announcer();
  const auto now = transport::Clock::now();
  announcements.add("sam", "late", session, now);
  announcements.add("sam", "orphan", session, now);
  EXPECT_EQ(announcements.take("sam", "late", now + Announcements::lifetime), nullptr);
  ApiSessions::forget(*session);
  EXPECT_EQ(announcements.take("sam", "orphan", now), nullptr);
}

TEST(Announcements, PastTheLimitDisplaceOnlyTheirPrincipalsOldest) {
  Announcements announcements;
  const auto session = announcer();
  announcements.add("kim", "0", session);
  for (std::size_t id = 0; id <= Announcements::most_per_principal; ++id)
    announcements.add("sam", std::to_string(id), session);
  EXPECT_EQ(announcements.take("sam", "0"), nullptr);
  EXPECT_EQ(announcements.take("sam", "1"), session);
  EXPECT_EQ(announcements.take("kim", "0"), session);
}

}  // namespace
}  // namespace mcpgate::sessions
