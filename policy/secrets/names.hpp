#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "policy/secrets/characters.hpp"

// Secrets that can be told only by the name that they are given.
namespace mcpgate::policy::secrets {

// Any value of a password is secret. Lexers, currencies and maps have tokens and keys too, so those must also
// look the part.
enum class NameKind : std::uint8_t { ordinary, token, password };

// In text, a name that is not ordinary is found by one of these, in any case.
inline constexpr auto name_stems = std::to_array<std::string_view>(
    {"pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "psk", "rootpw", "bindpw", "-pw", "_pw"});

NameKind classify_name(std::string_view name);

// Whether all of `value` is a secret when it stands under such a name.
bool is_secret_value(NameKind kind, std::string_view value);

// Stands in for a secret: ${NAME}, <password>, ****, or a mask of ours.
bool is_placeholder(std::string_view value);

// A string that a program fills in is code, and hiding it would hide what a command does.
bool is_computed(std::string_view value);
// For a value that stands near a name without being assigned to it: whether it is more like a password than a word.
bool looks_made_up(std::string_view value);
bool is_code_word(std::string_view word);
bool is_path(std::string_view value);
// The size of a leading "Bearer " or the like, or 0.
std::size_t scheme_size(std::string_view value);

}  // namespace mcpgate::policy::secrets
