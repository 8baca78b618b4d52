#pragma once

#include <string_view>
#include <vector>

#include "policy/secrets/characters.hpp"

// Passwords in SQL, and in the ways to a database that are no URL. Each matcher looks at one place in the text.
namespace mcpgate::policy::secrets {

// IDENTIFIED [WITH plugin] BY secret
Span match_identified_by(std::string_view text, std::size_t at);
// SET PASSWORD FOR user = 'secret'
Span match_password_for(std::string_view text, std::size_t at);
// user:secret@tcp(host)
Span match_go_address(std::string_view text, std::size_t at);
// jdbc:oracle:thin:user/secret@host
Span match_oracle_address(std::string_view text, std::size_t at);
// host:5432:database:user:secret
Span match_pgpass(std::string_view text, std::size_t at);

// The strings that an INSERT puts into columns with telling names.
std::vector<Span> match_insert(std::string_view text, std::size_t at);

}  // namespace mcpgate::policy::secrets
