#include "proxy/cli/browser_return.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "transport/url.hpp"

namespace mcpgate::cli {
namespace {

bool carries_state(std::string_view query, std::string_view state) {
  const auto parameters = transport::parse_query(query);
  const auto is_ours = [&](const auto& parameter) { return parameter.name == "state" && parameter.value == state; };
  return !state.empty() && parameters && std::ranges::any_of(*parameters, is_ours);
}

}  // namespace

BrowserReturn::BrowserReturn(std::uint16_t port, const std::string& host)
    : server_(loops_, budget_, {.host = host, .port = port},
              [this](std::shared_ptr<transport::Exchange> exchange) { return receive(std::move(exchange)); }) {}

std::string BrowserReturn::url(bool by_name) const {
  return (by_name ? "http://localhost:" : "http://127.0.0.1:") + std::to_string(server_.port()) + "/callback";
}

transport::Task<> BrowserReturn::receive(std::shared_ptr<transport::Exchange> exchange) {
  if (!carries_state(exchange->head().query, state_))
    co_return exchange->respond(404, "text/plain", "No sign-in is waiting for this.\n");
  state_.clear();
  exchange->respond(200, "text/plain", "Go back to the terminal. This page can be closed.\n");
  visit_.set_value(std::string(exchange->head().query));
}

std::string BrowserReturn::wait(const std::string& state, std::string_view address) {
  auto visit = visit_.get_future();
  loops_[0].post([this, awaited = state] { state_ = awaited; });
  std::cout
      << "Open this address in a browser. If that is on another machine, paste here the address where it ends up.\n\n"
      << address << "\n\n"
      << std::flush;
  const auto deadline = transport::Clock::now() + std::chrono::minutes(10);
  while (visit.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (transport::Clock::now() > deadline) throw std::runtime_error("nobody signed in within ten minutes");
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    std::string line;
    if (!std::cin || ::poll(&input, 1, 0) <= 0 || !std::getline(std::cin, line)) continue;
    line = line.substr(0, line.find('#'));
    line.erase(0, line.find('?') + 1);
    if (const std::string_view query = transport::trim_blanks(line); carries_state(query, state))
      return std::string(query);
    std::cerr << "That is not the address at which this sign-in ends.\n";
  }
  return visit.get();
}

}  // namespace mcpgate::cli
