#include "policy/secrets/personal_formats.hpp"

#include <algorithm>
#include <array>

namespace mcpgate::policy::secrets {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

// Letters outside ASCII count, since addresses may hold them.
constexpr Alphabet mail_name = Alphabet("\t\n\r \"'`()<>[]{}\\,;:/@=|&?!#*^~$\x1B").complement();

// The sizes of each country's IBANs, by ISO 13616's registry.
constexpr std::string_view iban_sizes =
    "AD24AE23AL28AT20AZ28BA20BE16BG22BH22BI27BR29BY28CH21CR22CY28CZ24DE22DJ27DK18DO28EE20EG29ES24FI18FK18FO18FR27GB22GE"
    "22"
    "GI23GL18GR27GT28HN28HR21HU28IE22IL23IQ23IS26IT27JO30KW30KZ20LB28LC32LI21LT20LU20LV21LY25MC27MD24ME22MK19MN20MR27MT"
    "31"
    "MU30NI28NL18NO15OM23PK24PL28PS29PT25QA29RO24RS22RU33SA24SC31SD18SE24SI19SK24SM27SO23ST25SV28TL23TN24TR26UA29VA22VG"
    "24"
    "XK20YE30";

constexpr std::size_t country_index(char first, char second) { return (32 * (first & 31)) + (second & 31); }

constexpr auto iban_size_of = [] {
  std::array<std::uint8_t, 1024> sizes{};
  for (std::size_t at = 0; at < iban_sizes.size(); at += 4) {
    sizes.at(country_index(iban_sizes[at], iban_sizes[at + 1])) =
        static_cast<std::uint8_t>((10 * (iban_sizes[at + 2] - '0')) + iban_sizes[at + 3] - '0');
  }
  return sizes;
}();

// A range of first four digits that a card network issues, and the sizes of its numbers.
struct Issuer {
  int first;
  int last;
  std::size_t shortest;
  std::size_t longest;
};

constexpr auto issuers = std::to_array<Issuer>({
    {4000, 4999, 16, 16},  // Visa
    {4000, 4999, 13, 13},
    {4000, 4999, 19, 19},
    {5100, 5599, 16, 16},  // Mastercard
    {2221, 2720, 16, 16},
    {3400, 3499, 15, 15},  // American Express
    {3700, 3799, 15, 15},
    {6011, 6011, 16, 19},  // Discover
    {6440, 6599, 16, 19},
    {3528, 3589, 16, 19},  // JCB
    {3000, 3059, 14, 16},  // Diners Club
    {3600, 3699, 14, 16},
    {3800, 3999, 14, 16},
    {6200, 6299, 16, 19},  // UnionPay
    {2200, 2204, 16, 19},  // Mir
    {5018, 5038, 16, 19},  // Maestro
    {6759, 6763, 16, 19},
});

bool is_card_number(std::string_view number) {
  int start = 0;
  for (const char digit : number.substr(0, 4)) start = (10 * start) + digit - '0';
  const auto issues = [&](const Issuer& issuer) {
    return start >= issuer.first && start <= issuer.last && number.size() >= issuer.shortest &&
           number.size() <= issuer.longest;
  };
  if (number.size() < 13 || std::ranges::none_of(issuers, issues)) return false;
  int sum = 0;
  for (std::size_t index = 0; index < number.size(); ++index) {
    const int digit = (number[number.size() - 1 - index] - '0') * (index % 2 == 0 ? 1 : 2);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 == 0;
}

// Whether `sign` ties a number to what lies `beyond` it, as in an id or a fraction.
bool joins(char sign, char beyond) { return (sign == '-' && alphanumerics(beyond)) || (sign == '.' && digits(beyond)); }

// Whether a number that reaches up to `end` stops there, and is no part of an id such as a UUID.
bool ends_number(std::string_view text, std::size_t end) {
  if (end == text.size()) return true;
  const char after = end + 1 < text.size() ? text[end + 1] : ' ';
  return !identifier(text[end]) && !joins(text[end], after);
}

// Whether the text has this shape, in which 0 is any digit.
bool has_digits_as(std::string_view text, std::size_t at, std::string_view shape) {
  const auto fits = [](char wanted, char found) { return wanted == '0' ? digits(found) : wanted == found; };
  return std::ranges::equal(shape, text.substr(at, shape.size()), fits) && ends_number(text, at + shape.size());
}

struct Groups {
  std::size_t end = 0;
  std::size_t digit_count = 0;
  std::size_t count = 0;
};

// As many groups of digits as a phone number can have.
Groups phone_groups(std::string_view text, std::size_t at) {
  static constexpr Alphabet joints{" -./()"};
  constexpr std::size_t most_digits = 15;
  Groups groups;
  while (true) {
    const std::size_t size = digits.run(text.substr(at, most_digits + 1)).size();
    if (size == 0 || groups.digit_count + size > most_digits) return groups;
    groups = {at + size, groups.digit_count + size, groups.count + 1};
    const std::string_view rest = text.substr(groups.end);
    const std::string_view joint = rest.starts_with(no_break_space) ? no_break_space : joints.run(rest.substr(0, 2));
    if (joint == ". " || joint == "  ") return groups;
    at = groups.end + joint.size();
  }
}

}  // namespace

Span match_email(std::string_view text, std::size_t at) {
  std::size_t start = at;
  const auto in_name = [&](std::size_t place) {
    return mail_name(text[place]) || (text[place] == '\'' && place > 0 && letters(text[place - 1]));
  };
  while (start > 0 && at - start < 64 && in_name(start - 1)) --start;
  // The letter of an escape such as \n is no part of it, and a match starts at a whole character.
  if (start > 0 && text[start - 1] == '\\') start = std::min(at, start + (text[start] == 'u' ? 5 : 1));
  while (start < at && !mcp::starts_character(text[start])) ++start;
  std::string_view domain = mail_name.run(mcp::cut_text(text.substr(at + 1), 253));
  const std::size_t dot = domain.substr(0, domain.find_last_not_of(".-") + 1).rfind('.');
  if (start == at || dot == std::string_view::npos || dot == 0) return {};
  const std::string_view top = letters.run(domain.substr(dot + 1));
  domain = domain.substr(0, dot + 1 + top.size());
  // git@github.com:shop.git and icon@2x.png are no addresses.
  const bool is_image = domain.size() > 2 && digits(domain[0]) && domain.substr(1, 2) == "x.";
  if (top.size() < 2 || is_image || text.substr(start, at - start) == "git") return {};
  return {start, at + 1 + domain.size() - start};
}

Span match_iban(std::string_view text, std::size_t at) {
  const std::size_t start = at - 2;
  if (!letters(text[start]) || !starts_a_word(text, start)) return {};
  const std::size_t size = iban_size_of.at(country_index(text[start], text[start + 1]));
  if (size == 0 || text.size() - start < size || !digits(text[at + 1])) return {};
  unsigned remainder = 0;
  const auto add = [&](char letter) {
    remainder = (digits(letter) ? (10 * remainder) + letter - '0' : (100 * remainder) + lower(letter) - 'a' + 10) % 97;
  };
  std::size_t end = start + 4;
  for (std::size_t count = 4; count < size; ++count) {
    const std::string_view rest = text.substr(end);
    if (rest.starts_with(' ') || rest.starts_with('-')) ++end;
    if (rest.starts_with(no_break_space)) end += no_break_space.size();
    if (end >= text.size() || !alphanumerics(text[end])) return {};
    add(text[end++]);
  }
  std::ranges::for_each(text.substr(start, 4), add);
  return remainder == 1 && (end == text.size() || !alphanumerics(text[end])) ? Span{start, end - start} : Span{};
}

bool starts_long_number(std::string_view text, std::size_t at) {
  static constexpr Alphabet number_part = digits.with(" -./()\xC2\xA0");
  constexpr std::size_t shortest = 9;
  if (number_part.run(text.substr(at, shortest)).size() < shortest) return false;
  const auto back = [&](std::size_t distance) { return at >= distance ? text[at - distance] : ' '; };
  return back(1) != '_' && !joins(back(1), back(2));
}

Span match_card(std::string_view text, std::size_t at) {
  if (text[at] < '2' || text[at] > '6') return {};
  std::array<char, 19> number{};
  std::size_t size = 0;
  std::string_view joint;
  for (std::size_t end = at;;) {
    const std::string_view group = digits.run(text.substr(end, number.size() + 1));
    const bool is_grouped = size > 0 || group.size() < 13;
    if (size + group.size() > number.size() ||
        (is_grouped && (size == 0 ? group.size() != 4 : group.empty() || group.size() > 6)))
      return {};
    size = std::ranges::copy(group, number.begin() + size).out - number.begin();
    end += group.size();
    if (ends_number(text, end) && is_card_number({number.data(), size})) return {at, end - at};
    const std::string_view rest = text.substr(end);
    if (joint.empty())
      joint = rest.starts_with(no_break_space) ? no_break_space
                                               : rest.substr(0, rest.substr(0, 1).find_first_of(" -.") + 1);
    if (!is_grouped || group.size() < 4 || joint.empty() || !rest.starts_with(joint)) return {};
    end += joint.size();
  }
}

Span match_ssn(std::string_view text, std::size_t at) {
  if (!has_digits_as(text, at, "000-00-0000") && !has_digits_as(text, at, "000 00 0000")) return {};
  // These are never issued.
  const std::string_view area = text.substr(at, 3);
  if (area == "000" || area == "666" || area[0] == '9' || text.substr(at + 4, 2) == "00" ||
      text.substr(at + 7, 4) == "0000")
    return {};
  return {at, 11};
}

Span match_phone(std::string_view text, std::size_t at) {
  const char before = at > 0 ? text[at - 1] : ' ';
  const std::size_t start = before == '+' || before == '(' ? at - 1 : at;
  if (before == '+') {
    const Groups groups = phone_groups(text, at);
    // Not the sum a+12345678, a zone's offset, or the decimal +123.456789.
    const std::string_view number = text.substr(at, std::max(groups.end, at) - at);
    const bool fits =
        groups.digit_count >= (groups.count > 2 ? 8U : 10U) && (groups.count != 2 || !number.contains('.'));
    return fits && text[at] != '0' && starts_a_word(text, start) && ends_number(text, groups.end)
               ? Span{start, groups.end - start}
               : Span{};
  }
  // A national number with its leading zero, as most countries write it.
  if (text[at] == '0') {
    const Groups groups = phone_groups(text, at);
    const std::string_view number = text.substr(at, std::max(groups.end, at) - at);
    const std::size_t first = digits.run(number).size();
    const bool is_date = first == 2 && groups.count != 5;
    const bool fits = groups.digit_count >= 10 && groups.digit_count <= 12 && first >= 2 && first <= 5 &&
                      text[at + 1] != '0' && number.contains(' ') && !is_date && before != ':';
    return fits && ends_number(text, groups.end) ? Span{at, number.size()} : Span{};
  }
  // North America, where no area code starts with 0 or 1.
  if (digits(text[at + 3]) && text[at + 1] != '-') return {};
  for (const std::string_view shape : {"000-000-0000", "000.000.0000", "000 000 0000", "000) 000-0000", "000) 000 0000",
                                       "000)000-0000", "1-000-000-0000"}) {
    if (has_digits_as(text, at, shape) && (text[at] != '1') == (shape[0] == '0'))
      return shape.contains(')') ? Span{start, at + shape.size() - start} : Span{at, shape.size()};
  }
  return {};
}

}  // namespace mcpgate::policy::secrets
