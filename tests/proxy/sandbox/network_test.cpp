#include <gtest/gtest.h>

#include "proxy/sandbox/host_list.hpp"
#include "proxy/sandbox/name_table.hpp"

namespace mcpgate::sandbox {
namespace {

using namespace std::string_literals;

TEST(HostPatterns, EachHasOneSpelling) {
  for (const auto& [written, normal] : {std::pair("API.Example.com.:443", "api.example.com:443"),
                                        {"*.example.com", "*.example.com"},
                                        {"db_1", "db_1"},
                                        {"[FD00:0::5]:5432", "[fd00::5]:5432"},
                                        {"[::ffff:10.0.0.5]", "10.0.0.5"}})
    EXPECT_EQ(config::HostPattern::parse(written).value().text(), normal);
}

TEST(HostPatterns, WhatCouldBeReadInTwoWaysIsRefused) {
  for (const char* text : {"",
                           "*",
                           "*example.com",
                           "a.*.com",
                           "*.10.0.0.5",
                           "https://example.com",
                           "10.0.0.0/8",
                           "a b",
                           "example.com:",
                           "example.com:0",
                           "example.com:65536",
                           "example.com:*",
                           ":443",
                           "::1",
                           "[a]",
                           "127.1",
                           "0x7f000001",
                           "2130706433",
                           "300.1.1.1",
                           "a..b",
                           "user@example.com",
                           "bücher.example"})
    EXPECT_FALSE(config::HostPattern::parse(text)) << text;
}

TEST(HostList, ANameOfTheHostsFileStandsForItsAddress) {
  const HostList list({{"db", 5432}, {"localhost", 80}}, "10.0.0.5 other DB # 10.0.0.6 db\n0.0.0.0 db\n");
  EXPECT_TRUE(list.admit({"10.0.0.5", 5432}));
  EXPECT_EQ(list.admit({"::1", 80}).value_or(HostList::Passage()).destination.text(), "localhost:80");
  for (const Destination& other :
       {Destination{"10.0.0.5", 80}, {"10.0.0.6", 5432}, {"0.0.0.0", 5432}, {"127.0.0.2", 80}})
    EXPECT_FALSE(list.admit(other)) << other.text();
}

TEST(HostList, AnInstallerReachesNamesButNotThisMachine) {
  const HostList list({}, "127.0.0.1 localhost here\n", true);
  EXPECT_FALSE(list.admit({"files.example.org", 443}).value_or(HostList::Passage{.may_lead_here = true}).may_lead_here);
  for (const char* host : {"localhost", "127.0.0.1", "169.254.0.9", "10.0.0.5"})
    EXPECT_FALSE(list.admit({host, 80})) << host;
  for (const char* address : {"127.8.0.1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.0.9", "fe80::1%eth0"})
    EXPECT_TRUE(leads_here(address)) << address;
}

TEST(NameTable, TheOldestNameGivesWay) {
  NameTable names;
  const auto ask = [&](const std::string& label) {
    return names.answer("id\1\0\0\1\0\0\0\0\0\0"s + static_cast<char>(label.size()) + label + "\0\0\1\0\1"s);
  };
  EXPECT_TRUE(ask("First").ends_with("\xC6\x13\0\1"s));
  EXPECT_EQ(names.host_at("198.19.0.1"), "first");
  for (int number = 1; number <= 8192; ++number) ask("n" + std::to_string(number));
  EXPECT_EQ(names.host_at("198.19.0.1"), "n8192");
  EXPECT_EQ(names.host_at("198.19.32.0"), "n8191");
  EXPECT_EQ(names.host_at("198.19.0.0"), "198.19.0.0");
}

}  // namespace
}  // namespace mcpgate::sandbox
