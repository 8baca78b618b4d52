#include "proxy/store/signing.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "mcp/json/writer.hpp"
#include "transport/ed25519.hpp"

namespace mcpgate::store {
namespace {

constexpr std::string_view statement_format = "mcpgate-audit-1";

std::optional<Statement> parse_statement(std::string_view text) {
  std::string_view rest = text;
  const auto word = [&] {
    const std::size_t end = rest.find(' ');
    return std::exchange(rest, end == std::string_view::npos ? "" : rest.substr(end + 1)).substr(0, end);
  };
  word();
  const std::string type(word());
  const auto head = Link::parse(word());
  const auto time = parse_decimal(word());
  const auto number = parse_decimal(word());
  if (!head || !time || !number || head->seq == std::numeric_limits<Seq>::max()) return std::nullopt;
  Statement statement{type, *head, Time(Time::duration(*time)), *number};
  return statement.text() == text ? std::optional(std::move(statement)) : std::nullopt;
}

}  // namespace

std::string Statement::text() const {
  return fmt::format("{} {} {} {} {}", statement_format, type, head.text(), time.time_since_epoch().count(), number);
}

std::optional<Signed> Signed::of(json::Value event) {
  const json::Value members = event["gateway"]["signed"];
  std::optional<Statement> statement = parse_statement(members["statement"].string());
  std::optional<std::string> signature = transport::from_hex(members["signature"].string());
  if (!statement || !signature || !transport::ed25519::is_public_key(members["key"].string())) return std::nullopt;
  return Signed{*std::move(statement), std::string(members["key"].string()), *std::move(signature)};
}

std::optional<Signed> Signed::of(std::string_view event) {
  return of(json::Document::parse(std::string(event)).value_or(json::Document()).root());
}

bool Signed::is_authentic() const { return transport::ed25519::verify(key, statement.text(), signature); }

SigningKey::SigningKey(std::string_view master_key) : seed_(transport::hmac_sha256(master_key, "audit signatures")) {}

std::string SigningKey::public_key() const { return transport::ed25519::public_key(seed_); }

std::string SigningKey::sign(const Statement& statement) const {
  const std::string message = statement.text();
  return json::Object()
      .string("statement", message)
      .string("key", public_key())
      .string("signature", transport::to_hex(transport::ed25519::sign(seed_, message)))
      .take();
}

}  // namespace mcpgate::store
