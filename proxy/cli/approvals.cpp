#include <fmt/format.h>

#include "mcp/json/pointer.hpp"
#include "mcp/json/writer.hpp"
#include "proxy/cli/asks.hpp"
#include "proxy/cli/duration.hpp"
#include "proxy/cli/listing.hpp"

namespace mcpgate::cli {
namespace {

constexpr std::string_view standing_path = "/v1/gateway/standing_approvals";

class List final : public Command {
  Options options() override { return Options{listing_.option()} + gateway_.options(); }

  Exit run() override {
    listing_.print(GatewayClient(gateway_).list(std::string(asks_path)).root(),
                   {"ID", "CALLER", "TOOL", "ASKED", "WAITING", "REASON", "ARGUMENTS"}, row,
                   "No call is waiting for approval.");
    return Exit::done;
  }

  static std::vector<std::string> row(json::Value ask) {
    return {text_of(ask["id"]),
            text_of(ask["gateway"]["principal"]),
            shortened(tool_of(ask), 60),
            text_of(ask["processed_at"]),
            ask["gateway"]["waiting"].is_true() ? "yes" : "no",
            shortened(reason_of(ask), 40),
            shortened(printable_json(ask["input"]), 100)};
  }

  Listing listing_;
  ClientOptions gateway_;
};

class Allow final : public Command {
  Options options() override {
    return Options{
               {"ID", "The ask", &id_, true},
               {"--for", "Also allow later calls of this caller, session and tool for so long, such as 1h", &duration_},
               {"--always", "Also allow such calls in all later sessions in this project; --for sets an end", &always_},
               {"--same", "With --for or --always: JSON Pointers to the arguments that must stay the same", &same_}} +
           gateway_.options();
  }

  Exit run() override {
    const std::string terms = standing_terms();
    GatewayClient client(gateway_);
    const json::Document ask = client.get(ask_path(id_));
    if (const std::string still_needs = allow_ask(client, ask.root(), terms); !still_needs.empty()) {
      fmt::print("Your approval of {} is counted. {}\n", printable(tool_of(ask.root())), still_needs);
      return Exit::done;
    }
    if (always_) {
      fmt::print("Allowed {}, and {} {}.\n", printable(tool_of(ask.root())),
                 duration_.empty() ? "from now on" : "for " + duration_,
                 printable(ask["gateway"]["always_covers"].string()));
      return Exit::done;
    }
    fmt::print("Allowed {}{}.\n", printable(tool_of(ask.root())), terms.empty() ? "" : ", and again for " + duration_);
    return Exit::done;
  }

  [[nodiscard]] std::string standing_terms() const {
    if (duration_.empty() && !always_ && !same_.empty()) throw UsageError("--same needs --for or --always");
    if (duration_.empty() && !always_) return {};
    json::Object terms;
    if (always_) terms.boolean("always", true);
    if (!duration_.empty()) {
      const auto seconds = parse_duration(duration_);
      if (!seconds) throw UsageError("--for: expected a duration such as 90s, 15m, 1h or 7d");
      terms.number("for_seconds", seconds->count());
    }
    for (const std::string& pointer : same_) {
      if (!json::parse_pointer(pointer)) throw UsageError("--same: expected JSON Pointers, such as /owner,/repo");
    }
    return terms.raw("same", json::string_array(same_)).take();
  }

  std::string id_;
  std::string duration_;
  bool always_ = false;
  std::vector<std::string> same_;
  ClientOptions gateway_;
};

class Deny final : public Command {
  Options options() override {
    return Options{{"ID", "The ask", &id_, true}, {"-m,--message", "What the agent is told", &message_}} +
           gateway_.options();
  }

  Exit run() override {
    GatewayClient client(gateway_);
    const json::Document ask = client.get(ask_path(id_));
    deny_ask(client, ask.root(), message_);
    fmt::print("Denied {}.\n", printable(tool_of(ask.root())));
    return Exit::done;
  }

  std::string id_;
  std::string message_;
  ClientOptions gateway_;
};

class Standing final : public Command {
  Options options() override { return Options{listing_.option()} + gateway_.options(); }

  Exit run() override {
    listing_.print(GatewayClient(gateway_).list(std::string(standing_path)).root(),
                   {"ID", "CALLER", "SESSION", "SERVER", "TOOL", "APPROVER", "EXPIRES", "COVERS"}, row,
                   "There is no standing approval.");
    return Exit::done;
  }

  static std::vector<std::string> row(json::Value approval) {
    std::vector<std::string> cells;
    for (const std::string_view key : {"id", "principal", "session_id", "server", "tool", "approver", "expires_at"}) {
      cells.push_back(text_of(approval[key]));
    }
    cells.push_back(text_of(approval["covers"]));
    return cells;
  }

  Listing listing_;
  ClientOptions gateway_;
};

class Revoke final : public Command {
  Options options() override { return Options{{"ID", "The standing approval", &id_, true}} + gateway_.options(); }

  Exit run() override {
    GatewayClient(gateway_).remove(fmt::format("{}/{}", standing_path, transport::percent_encode(id_)));
    fmt::print("Revoked {}.\n", printable(id_));
    return Exit::done;
  }

  std::string id_;
  ClientOptions gateway_;
};

}  // namespace

std::unique_ptr<Command> approvals_list_command() { return std::make_unique<List>(); }
std::unique_ptr<Command> approvals_allow_command() { return std::make_unique<Allow>(); }
std::unique_ptr<Command> approvals_deny_command() { return std::make_unique<Deny>(); }
std::unique_ptr<Command> approvals_standing_command() { return std::make_unique<Standing>(); }
std::unique_ptr<Command> approvals_revoke_command() { return std::make_unique<Revoke>(); }

}  // namespace mcpgate::cli
