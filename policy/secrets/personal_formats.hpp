#pragma once

#include <string_view>

#include "policy/secrets/characters.hpp"

// Personal data that can be told by its shape, and by its checksum where it has one. Each matcher looks at one place
// in the text, and a bounded distance around it.
namespace mcpgate::policy::secrets {

// `at` is at the "@".
Span match_email(std::string_view text, std::size_t at);
// `at` is at the check digits, after the country.
Span match_iban(std::string_view text, std::size_t at);

// For the rest `at` is at the first digit, where this holds: enough digits and separators follow, and what stands
// before does not make them part of an id, a date or a fraction.
bool starts_long_number(std::string_view text, std::size_t at);
Span match_card(std::string_view text, std::size_t at);
Span match_ssn(std::string_view text, std::size_t at);
Span match_phone(std::string_view text, std::size_t at);

}  // namespace mcpgate::policy::secrets
