#pragma once

#include <boost/json/value.hpp>
#include <expected>
#include <memory>
#include <span>
#include <string>

#include "policy/auto/settings.hpp"
#include "policy/auto/words/lexicon.hpp"

namespace mcpgate::policy {

// The built-in verbs and languages, with these sections of an operator's packs added, which the schema accepts.
// The error names the first entry that clashes, or the first example that does not come out as it says.
std::expected<std::shared_ptr<const Lexicon>, std::string> compile_lexicon(
    std::span<const boost::json::value> verbs, std::span<const boost::json::value> languages);

// With the operator's packs, if they add any words.
const Lexicon& lexicon_of(const AutoSettings& settings);

}  // namespace mcpgate::policy
