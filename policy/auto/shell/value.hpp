#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace mcpgate::policy::shell {

inline constexpr auto npos = std::string_view::npos;

// Where bytes came from. It follows them through pipes, variables and files.
struct Taint {
  bool remote = false;
  bool decoded = false;
  bool secret = false;
  bool reworked = false;  // the command's own text, as some filter has changed it

  Taint& operator|=(Taint other) {
    *this = {remote || other.remote, decoded || other.decoded, secret || other.secret, reworked || other.reworked};
    return *this;
  }
};

struct Data;

// One argument, after quoting and expansion.
struct Word {
  std::string text;  // a part that is not known stands as it was written
  Taint taint;
  bool known = true;
  bool splits = false;  // an unknown part is unquoted, so it may become several words
  bool glob = false;
  bool found = false;                   // stands for file names that a search or a listing will print
  bool deep = false;                    // ... at any depth
  std::shared_ptr<const Data> content;  // of the file that `<(...)` names

  [[nodiscard]] bool may_be_option() const { return !known && (splits || text.find_first_of("$`-") == 0); }
  [[nodiscard]] Word with_text(std::string_view other) const {
    Word copy = *this;
    copy.text = other;
    return copy;
  }
};

using Words = std::span<const Word>;

// What is known about the bytes in a pipe, a variable or a file.
struct Data {
  Taint taint;
  std::optional<std::string> text;
  std::vector<Word> items;  // if it is a list of these and nothing else
  bool tame = false;        // a number, a date or a user's name: never an option, a path or code

  static Data nothing() { return {.text = ""}; }
  static Data of(const Word& word) {
    if (word.found || word.glob) return {.taint = word.taint, .items = {word}};
    return {.taint = word.taint, .text = word.known ? std::optional(word.text) : std::nullopt};
  }
  [[nodiscard]] bool empty() const { return text && text->empty(); }
  // Roughly the bytes that a copy takes.
  [[nodiscard]] std::size_t weight() const {
    std::size_t bytes = text ? text->size() : 0;
    for (const Word& item : items) bytes += sizeof(Word) + item.text.size();
    return bytes;
  }
  // What is still known once something has read a part of it. Each reader gets a copy, so a long list is forgotten.
  [[nodiscard]] Data remainder() const {
    constexpr std::size_t most_bytes = 16384;
    if (empty()) return *this;
    const bool is_short = items.size() * sizeof(Word) <= most_bytes && weight() <= most_bytes;
    return {.taint = taint, .items = is_short ? items : std::vector<Word>()};
  }

  void append(Data other) {
    other.taint |= taint;
    if (empty()) {
      *this = std::move(other);
    } else if (other.empty()) {
      taint = other.taint;
    } else {
      *this = {.taint = other.taint};
    }
  }
};

}  // namespace mcpgate::policy::shell
