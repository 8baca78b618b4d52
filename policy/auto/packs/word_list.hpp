#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

// The three kinds of list in a pack. Each keeps views of the text that it is given.
namespace mcpgate::policy {

// Words, which may be globs.
class WordList {
 public:
  void add(std::string_view word);
  [[nodiscard]] bool has(std::string_view word) const;
  [[nodiscard]] std::span<const std::string_view> all() const { return all_; }

 private:
  std::vector<std::string_view> all_;
  boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> plain_;
  std::vector<std::string_view> globs_;
};

// A path in lower case, taken apart.
struct PathParts {
  std::vector<std::string_view> segments;
  bool rooted = false;
  bool globs = false;
};

// Lower-case globs. Each covers all below it; one with a leading slash matches at the root, the others at any depth.
class PathList {
 public:
  void add(std::string_view pattern);
  // Generously: also if a glob in the path could expand to an entry.
  [[nodiscard]] bool may_hold(const PathParts& path) const { return match(path, path.globs); }
  [[nodiscard]] bool holds(const PathParts& path) const { return match(path, false); }

 private:
  struct Part {
    std::string_view glob;
    std::string example;
  };
  struct Pattern {
    bool anchored = false;
    std::vector<Part> parts;
  };
  [[nodiscard]] bool match(const PathParts& path, bool globs) const;
  static bool match_at(const Pattern& pattern, std::span<const std::string_view> path, bool globs);

  std::vector<Pattern> patterns_;
};

// Regular expressions, each found within one line. They are compiled when first used.
class SignList {
 public:
  void add(std::string_view expression);
  // The first match at or after `from`; empty if there is none.
  [[nodiscard]] std::string_view find(std::string_view text, std::size_t from = 0) const;
  // Empty if all compile.
  [[nodiscard]] std::string fault() const;

 private:
  [[nodiscard]] const re2::RE2& compiled() const;

  std::string expression_;
  mutable std::once_flag once_;
  mutable std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace mcpgate::policy
