// Plans, and what they hold with older versions of Landlock. The interop suites try the rest through a gateway.
#include "proxy/sandbox/process.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <fstream>

#include "support/scratch_home.hpp"
#include "transport/linux/tcp.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::sandbox {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using transport::Mechanisms;

constexpr Mechanisms only_namespaces{.mount_namespace = true, .all_namespaces = true, .connection_watch = true};

class Sandboxes : public testing::Test {
 protected:
  Sandboxes() { home.set("XDG_DATA_HOME", std::nullopt); }

  fs::path make(const fs::path& name, const std::string& text = "") const {
    const fs::path file = root / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file) << text;
    if (text.starts_with("#!")) fs::permissions(file, fs::perms::owner_all);
    return file;
  }

  [[nodiscard]] Plan plan(std::string command, std::vector<std::string> arguments,
                          const Mechanisms& machine = only_namespaces) const {
    return make_plan(server,
                     {std::move(command), std::move(arguments), {{"PATH", root.string() + "/tools/bin:/usr/bin:/bin"}}},
                     {.data_folder = make("data/admin.key", "secret").parent_path()}, machine);
  }

  static transport::Task<> collect(Plan plan, std::string& output) {
    transport::Wakeup ended;
    const auto keep = [&](std::string_view line) { output.append(line).append("\n"); };
    const auto process =
        start_process(std::move(plan), {.line_limit = 1000,
                                        .handlers = {.on_line = keep,
                                                     .on_stderr_line = keep,
                                                     .on_exit = [&](const std::string&) { ended.notify(); }},
                                        .on_refused_connection = [](const Refusal&) {}})
            .value();
    co_await ended.wait();
    co_await process->stop();
  }

  static std::string run(Plan plan) {
    std::string output;
    transport::Loop().run(collect(std::move(plan), output));
    return output;
  }

  test::ScratchHome home;
  fs::path root = home.path / "site";
  config::Server server{.name = "one", .sandbox = {.mode = config::Sandbox::Mode::profile}};
};

TEST_F(Sandboxes, AnInstallationIsTheProgramsOwnFilesAndNoMore) {
  make("tools/bin/runner", "#!/bin/sh\n");
  make("tools/lib/library");
  make("tools/share/private");
  make("project/package.json");
  const fs::path script = make("project/dist/server", "#!/usr/bin/env runner\n");
  const transport::Paths readable = plan(script, {}).server.confinement.readable;
  for (const char* part : {"project", "tools/bin", "tools/lib"}) EXPECT_THAT(readable, Contains(root / part));
  for (const char* other : {"tools/share/private", "data"})
    EXPECT_FALSE(transport::is_within_any(root / other, readable));

  const fs::path alone = make("loose/server.sh");
  EXPECT_THAT(plan("sh", {alone}).server.confinement.readable,
              testing::AllOf(Contains(alone), Not(Contains(root / "loose"))));
}

TEST_F(Sandboxes, AServerCannotPassOtherFilesOffAsItsInstallation) {
  const fs::path diary = make("private/diary");
  const fs::path script = make("project/server.sh", "#!" + diary.string());
  fs::create_directory_symlink(root / "private", root / "project/node_modules");
  server.sandbox.write = {root / "project"};
  for (const Plan& tried : {plan("sh", {script}), plan(script, {})}) {
    for (const fs::path& path : tried.server.confinement.readable)
      EXPECT_FALSE(transport::is_within(diary, fs::weakly_canonical(path))) << path;
  }
}

TEST_F(Sandboxes, TheInstallerGetsThePackageAndItsOptionsButNotTheServersArguments) {
  using testing::ElementsAre;
  const auto fetching = [&](const char* launcher, std::vector<std::string> arguments) {
    return plan(launcher, std::move(arguments)).installation.value_or(Installation()).step.program.arguments;
  };
  EXPECT_THAT(fetching("npx", {"-y", "--registry", "http://r.example", "one@1", "--token", "x"}),
              ElementsAre("--yes", "-y", "--registry=http://r.example", "--package=one@1", "--", "true"));
  EXPECT_THAT(fetching("npx", {"-p", "one", "-c", "serve"}), ElementsAre("--yes", "--package=one", "--", "true"));
  EXPECT_THAT(fetching("uvx", {"--from", "one==1", "--with", "two", "serve", "--token", "x"}),
              ElementsAre("--from=one==1", "--with=two", "python", "-c", ""));
  EXPECT_THAT(fetching("npx", {"--no-install", "one"}), ElementsAre());
}

TEST_F(Sandboxes, AProgramThatNeedsPrivilegesIsLeftAloneOnlyByTheDefault) {
  make("tools/bin/podman", "#!/bin/sh\n");
  EXPECT_THAT(plan("podman", {}).report.obstacle, HasSubstr("needs privileges"));
  server.sandbox = {};
  EXPECT_THAT(plan("podman", {}).report.warning, HasSubstr("not confined, since podman needs privileges"));
  EXPECT_EQ(plan("sh", {}).report.warning, "");
}

// Perl is on every Debian, and makes any system call.
constexpr std::string_view ways_out = R"(
  use Socket;
  my ($listed, $unlisted, $local, $key, $ring) = @ARGV;
  sub at { pack_sockaddr_in(shift, inet_aton("127.0.0.1")) }
  sub open_socket { socket(my $s, $_[0], $_[1], $_[2] // 0) or return; $s }
  my %ways = (
    listed => sub { connect(open_socket(AF_INET, SOCK_STREAM), at($listed)) },
    unlisted => sub { connect(open_socket(AF_INET, SOCK_STREAM), at($unlisted)) },
    again => sub { my $s = open_socket(AF_INET, SOCK_STREAM); connect($s, at($listed)); connect($s, "\0" x 16); connect($s, at($unlisted)) },
    fast_open => sub { send(open_socket(AF_INET, SOCK_STREAM), "x", 0x20000000, at($unlisted)) },
    multipath => sub { my $s = open_socket(AF_INET, SOCK_STREAM, 262) or return; connect($s, at($unlisted)) },
    unix => sub { connect(open_socket(AF_UNIX, SOCK_STREAM), pack_sockaddr_un($local)) },
    ring => sub { my $settings = "\0" x 120; syscall($ring + 0, 1, $settings) >= 0 },
    read => sub { open(my $file, "<", $key) },
    truncate => sub { truncate($key, 0) },
  );
  print join(" ", grep { $ways{$_}->() } sort keys %ways), "\n";
)";

transport::UniqueFd listen_on_loopback(std::string& port) {
  transport::SocketAddress address = transport::look_up("127.0.0.1", 0).value().front();
  transport::UniqueFd socket = transport::open_tcp_socket(AF_INET);
  EXPECT_EQ(::bind(socket.get(), address.get(), address.size), 0);
  ::listen(socket.get(), SOMAXCONN);
  ::getsockname(socket.get(), address.get(), &address.size);
  port = std::to_string(address.port());
  return socket;
}

TEST_F(Sandboxes, WithEveryVersionOfLandlockAndWithNamespacesOnlyTheListedWayLeadsOut) {
  const Mechanisms& here = transport::available_mechanisms();
  if (!here.all_namespaces || here.landlock_version == 0) GTEST_SKIP() << "needs namespaces and Landlock";
  std::string listed;
  std::string unlisted;
  const std::array listeners{listen_on_loopback(listed), listen_on_loopback(unlisted)};
  const transport::UniqueFd local(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un name{.sun_family = AF_UNIX};
  fs::create_directory(root);
  (root / "socket").string().copy(name.sun_path, sizeof(name.sun_path) - 1);
  ASSERT_EQ(::bind(local.get(), reinterpret_cast<sockaddr*>(&name), sizeof(name)), 0);
  ::listen(local.get(), SOMAXCONN);
  const std::vector<std::string> arguments{"-e",
                                           std::string(ways_out),
                                           listed,
                                           unlisted,
                                           root / "socket",
                                           root / "data/admin.key",
                                           std::to_string(SYS_io_uring_setup)};
  server.sandbox.hosts = {config::HostPattern::parse("localhost:" + listed).value()};

  EXPECT_EQ(run(plan("perl", arguments)), "listed\n");
  for (int version = 2; version <= std::min(here.landlock_version, transport::landlock_unix_sockets); ++version)
    EXPECT_EQ(run(plan("perl", arguments, {.landlock_version = version, .connection_watch = true})), "listed\n")
        << version;
  transport::SocketAddress peer;
  EXPECT_FALSE(transport::accept_connection(listeners[1].get(), peer));
  server.sandbox.mode = config::Sandbox::Mode::off;
  EXPECT_THAT(run(plan("perl", arguments)), testing::ContainsRegex("listed .*read .*truncate unix unlisted"));
}

}  // namespace
}  // namespace mcpgate::sandbox
