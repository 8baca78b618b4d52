#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/store/event.hpp"

namespace mcpgate::store {

// What an event can be selected by: its type, then its facets.
constexpr std::size_t term_count = 7;
constexpr std::size_t type_term = 0;
constexpr std::size_t session_term = 1;
constexpr std::size_t principal_term = 2;
constexpr std::size_t server_term = 3;
constexpr std::size_t tool_term = 4;
constexpr std::size_t decision_term = 5;
constexpr std::size_t outcome_term = 6;
using Terms = std::array<std::string_view, term_count>;
Terms terms_of(std::string_view type, const Facets& facets);

// All that the store knows of an event without reading its JSON, and all that is left once that is erased.
// The chain covers the labels' text, which docs/audit-format.md specifies.
struct Labels {
  Seq seq = 0;
  std::string_view nonce;
  Time time;
  Terms terms;  // encoded
  bool opens = false;
  Seq closes = 0;

  // The views point into `text`.
  static std::optional<Labels> parse(std::string_view text);
};

void append_labels(std::string& out, Seq seq, Time time, const NewEvent& event);
// A term as labels hold it: short, and with nothing that JSON would escape.
std::string encode_term(std::string_view text);
// A term that was too long to keep stays as its digest.
std::string decode_term(std::string_view term);

void append_decimal(std::string& out, std::int64_t number);
std::optional<std::int64_t> parse_decimal(std::string_view text);

}  // namespace mcpgate::store
