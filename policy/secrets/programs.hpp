#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "policy/secrets/characters.hpp"

// Secrets that can be told only by where they stand on a program's command line.
namespace mcpgate::policy::secrets {

struct ProgramSecret {
  enum class Form : std::uint8_t {
    either,
    attached,  // -pSECRET
    detached,  // -p SECRET
    first_operand,
    second_operand,
    last_in_batch,  // the last operand, with -b
    piped,          // what it prints into a program that reads a secret
  };

  std::string_view program;  // without a closing space, the start of its name
  std::string_view flags;    // between spaces; only the first may be attached
  Form form = Form::either;
  std::string_view lead;  // the secret is what follows this in the value, as in user:SECRET
};

std::span<const ProgramSecret> program_secrets();
Span match_program(const ProgramSecret& row, std::string_view text, std::size_t at);

}  // namespace mcpgate::policy::secrets
