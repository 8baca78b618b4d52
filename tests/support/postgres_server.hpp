#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "proxy/config/files.hpp"
#include "proxy/store/postgres/session.hpp"
#include "transport/crypto.hpp"

namespace mcpgate::test {

// A throwaway server. Its default is not to wait for the disk, which a store must override.
class PostgresServer {
 public:
  PostgresServer() {
    std::filesystem::create_directory(folder_);
    std::random_device random;
    // Below the ports that the kernel hands out, so that nothing takes it while the server is stopped.
    do port_ = std::to_string(10000 + (random() % 20000));
    while (!start());
  }
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer() {
    stop();
    std::filesystem::remove_all(folder_);
  }

  static PostgresServer& shared() {
    static PostgresServer server;
    return server;
  }

  [[nodiscard]] std::string url() const {
    return "postgresql://mcpgate:" + password_ + "@127.0.0.1:" + port_ + "/postgres";
  }

  [[nodiscard]] store::postgres::Session session() const {
    store::postgres::Session made(
        std::make_shared<store::postgres::Address>(url(), store::postgres::Address::Purpose::reading),
        {std::chrono::seconds(30), std::chrono::seconds(60)});
    made.open();
    made.query("SET search_path = mcpgate");
    return made;
  }

  void clear() const { session().query("DROP SCHEMA IF EXISTS mcpgate CASCADE"); }

  // False if the port is taken.
  bool start() {
    const std::filesystem::path log = folder_ / "log";
    std::vector<std::string> words{std::filesystem::absolute("tests/support/postgres-server"), folder_, port_,
                                   password_, "--synchronous_commit=off"};
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    const int error = posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot run " + words[0] + "; start in the project's folder");

    for (; ::waitpid(pid_, nullptr, WNOHANG) == 0; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      if (config::read_file(log).value().contains("ready to accept connections")) return true;
    }
    pid_ = 0;
    const std::string said = config::read_file(log).value();
    if (!said.contains("Address already in use")) throw std::runtime_error("PostgreSQL did not start: " + said);
    return false;
  }

  // As in a crash.
  void stop() {
    if (pid_ == 0) return;
    ::kill(pid_, SIGQUIT);
    ::waitpid(std::exchange(pid_, 0), nullptr, 0);
  }

 private:
  const std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("mcpgate-postgres-" + transport::random_alphanumeric(12));
  const std::string password_ = transport::random_alphanumeric(16);
  std::string port_;
  pid_t pid_ = 0;
};

}  // namespace mcpgate::test
