#include "policy/auto/packs/word_list.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "policy/auto/path_text.hpp"

namespace mcpgate::policy {

void WordList::add(std::string_view word) {
  all_.push_back(word);
  text::has_glob(word) ? globs_.push_back(word) : static_cast<void>(plain_.insert(word));
}

bool WordList::has(std::string_view word) const {
  return plain_.contains(word) ||
         std::ranges::any_of(globs_, [&](std::string_view glob) { return text::glob_matches(glob, word); });
}

void PathList::add(std::string_view pattern) {
  Pattern added{.anchored = pattern.starts_with('/')};
  for (const auto part : text::split(pattern, "/")) {
    std::string example(part);
    std::erase(example, '*');
    added.parts.push_back({part, std::move(example)});
  }
  if (!added.parts.empty()) patterns_.push_back(std::move(added));
}

bool PathList::match(const PathParts& path, bool globs) const {
  for (const Pattern& pattern : patterns_) {
    if (pattern.anchored && !path.rooted) continue;
    for (std::size_t at = 0; at + pattern.parts.size() <= path.segments.size() && (at == 0 || !pattern.anchored);
         ++at) {
      if (match_at(pattern, std::span(path.segments).subspan(at), globs)) return true;
    }
  }
  return false;
}

// A glob in the path counts if it could expand to the pattern and aims at it: `.e*` does, `*.json` does not.
bool PathList::match_at(const Pattern& pattern, std::span<const std::string_view> path, bool globs) {
  bool aimed = pattern.anchored;
  for (std::size_t i = 0; i < pattern.parts.size(); ++i) {
    const auto& [glob, example] = pattern.parts[i];
    const auto segment = path[i];
    const bool plain = (glob[0] == segment[0] || glob[0] == '*') && text::glob_matches(glob, segment);
    // `**` stands for the folders that a search passes through.
    const bool passes = (example.starts_with('.') && segment[0] != '.') || (i > 0 && segment == "**");
    if (!plain && (!globs || passes || !text::glob_matches(segment, example))) return false;
    aimed = aimed || plain || segment[0] != '*';
  }
  return aimed;
}

void SignList::add(std::string_view expression) {
  expression_.append(expression_.empty() ? "(?m)(?:" : "|(?:").append(expression).append(")");
}

const RE2& SignList::compiled() const {
  std::call_once(once_, [this] {
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    options.set_never_nl(true);
    options.set_never_capture(true);
    compiled_ = std::make_shared<const RE2>(expression_, options);
  });
  return *compiled_;
}

std::string_view SignList::find(std::string_view text, std::size_t from) const {
  re2::StringPiece match;
  if (from >= text.size() ||
      !compiled().Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1))
    return {};
  return {match.data(), match.size()};
}

std::string SignList::fault() const {
  if (!compiled().ok()) return compiled().error();
  return RE2::PartialMatch("", compiled()) ? "it matches an empty text" : "";
}

}  // namespace mcpgate::policy
