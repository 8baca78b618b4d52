#include "policy/auto/session/result_reader.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "mcp/json/document.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::size_t longest_key = 64;

std::string_view trim(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// Past the closing quote of the string that `text` starts with. YAML doubles a single quote; others escape it.
std::size_t quoted_size(std::string_view text, bool yaml) {
  const char quote = text[0];
  const bool doubles = yaml && quote == '\'';
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (doubles ? text.substr(at).starts_with("''") : text[at] == '\\') {
      ++at;
    } else if (text[at] == quote) {
      return at + 1;
    }
  }
  return text.size();
}

std::string unquote(std::string_view quoted) {
  const auto inside = quoted.substr(1, quoted.size() - 2);
  if (!inside.contains('\\')) return std::string(inside);
  if (const auto parsed = json::Document::parse(std::string(quoted))) return std::string(parsed->root().string());
  std::string text;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    if (inside[at] != '\\' || at + 1 == inside.size()) {
      text += inside[at];
      continue;
    }
    const char escaped = inside[++at];
    if (escaped == '\n') {
      at = std::min(inside.find_first_not_of(' ', at + 1), inside.size()) - 1;
    } else {
      text += escaped == 'n' || escaped == 't' || escaped == 'r' ? '\n' : escaped;
    }
  }
  return text;
}

void read_bracketed(std::string_view text, std::string_view outer_key, ResultParts& parts);

// Returns the scalar's size, or zero if prose stands there instead.
std::size_t read_scalar(std::string_view text, std::string& key, ResultParts& parts) {
  const bool quoted = text[0] == '"' || text[0] == '\'';
  const auto size = quoted ? quoted_size(text, false) : std::min(text.find_first_of(",:{}[]\"'"), text.size());
  const auto value = quoted ? unquote(text.substr(0, size)) : std::string(trim(text.substr(0, size)));
  if (!quoted && value.contains(' ')) return 0;
  const bool is_key = trim(text.substr(size)).starts_with(':');
  // Some servers print a list into a string: "['a', 'b']".
  if (quoted && !is_key && value.starts_with("['") && value.ends_with("']") && !holds_prose(key) &&
      value.find_first_of("{\"\\") == std::string::npos) {
    read_bracketed(value, key, parts);
    return size;
  }
  parts.value(is_key ? std::string_view() : key, value);
  if (is_key) key = value.substr(0, longest_key);
  return size;
}

// An object that more members follow is part of a larger record.
bool member_follows(std::string_view text) {
  text = trim(text);
  return text.starts_with(',') && !trim(text.substr(1)).starts_with('{');
}

void read_bracketed(std::string_view text, std::string_view outer_key, ResultParts& parts) {
  constexpr std::size_t deepest = 128;
  std::vector<std::string> keys{std::string(outer_key)};
  for (text = trim(text); !text.empty(); text = trim(text)) {
    const char c = text[0];
    std::size_t size = 1;
    if (c == '{' || c == '[') {
      keys.push_back(keys.back());
    } else if (c == '}' || c == ']') {
      if (keys.size() > 1) keys.pop_back();
      if (c == '}' && (keys.size() <= 2 || !member_follows(text.substr(1)))) parts.end_record();
    } else if (c != ',' && c != ':') {
      size = read_scalar(text, keys.back(), parts);
    }
    if (size == 0 || keys.size() > deepest) return parts.prose(text);
    text.remove_prefix(size);
  }
}

bool is_bracketed(std::string_view text) {
  return (text.starts_with('{') && text.ends_with('}')) || (text.starts_with('[') && text.ends_with(']'));
}

// The size of the "key:" that a line starts with, or zero.
std::size_t key_size(std::string_view line) {
  const auto colon = line.substr(0, longest_key).find(':');
  if (colon == std::string_view::npos || (colon + 1 < line.size() && !blanks.contains(line[colon + 1]))) return 0;
  const auto key = line.substr(0, colon);
  return std::ranges::count(key, ' ') <= 5 && key.find_first_of("\"',!?<") == std::string_view::npos ? colon + 1 : 0;
}

// The size of the bullet or number that a list's item starts with, or zero.
std::size_t marker_size(std::string_view line) {
  for (const std::string_view bullet : {"- ", "* ", "• "}) {
    if (line.starts_with(bullet)) return bullet.size();
  }
  const auto digits = line.find_first_not_of("0123456789");
  return digits > 0 && digits <= 4 && text::listed(". )", line.substr(digits, 1)) &&
                 line.substr(digits + 1).starts_with(' ')
             ? digits + 2
             : 0;
}

// "Found 3 events for today." introduces records, and is no part of any.
bool is_heading(std::string_view line) {
  return line.size() <= 120 &&
         (line.starts_with("Found ") || line.starts_with("Showing ") || line.starts_with("Here are "));
}

class LineReader {
 public:
  LineReader(std::string_view text, ResultParts& parts) : rest_(text), parts_(parts) {}

  void run() {
    if (const auto first = rest_.substr(0, line_end(0)); is_heading(first)) {
      parts_.prose(first);
      advance(first.size());
    }
    while (!rest_.empty() && read_entry()) {
    }
    parts_.prose(rest_);
  }

 private:
  [[nodiscard]] std::size_t line_end(std::size_t from) const { return std::min(rest_.find('\n', from), rest_.size()); }
  void advance(std::size_t end) { rest_.remove_prefix(std::min(end + 1, rest_.size())); }

  // The end of the lines that are indented past `indent`, and so continue a value.
  [[nodiscard]] std::size_t continuation_end(std::size_t end, std::size_t indent) const {
    for (auto next = rest_.find_first_not_of(blanks, end); next != std::string_view::npos;
         next = rest_.find_first_not_of(blanks, end)) {
      if (next - (rest_.rfind('\n', next) + 1) <= indent) break;
      end = line_end(next);
    }
    return end;
  }

  // A record's first line often has the others indented below it. After `|` or `>`, YAML has a text there.
  [[nodiscard]] bool entry_follows(std::size_t end, char value_start) const {
    if (value_start == '|' || value_start == '>' || end >= rest_.size()) return false;
    return key_size(trim(rest_.substr(end + 1, line_end(end + 1) - end - 1))) != 0;
  }

  // False at a line of prose.
  bool read_entry() {
    const auto line = rest_.substr(0, line_end(0));
    const auto margin = line.find_first_not_of(blanks);
    if (margin == std::string_view::npos || line.starts_with("---")) {
      parts_.end_record();
      advance(line.size());
      return true;
    }
    const auto start = margin + marker_size(line.substr(margin));
    const bool item = start > margin;
    // A text's own line breaks lead back to the margin, where what follows could pose as fields.
    if (!item && holds_prose(key_) && record_margin_ != std::string_view::npos && margin <= record_margin_)
      return false;
    const auto key = key_size(line.substr(start));
    const bool sentence = std::ranges::count(trim(line), ' ') > 5 || std::string_view(",.!?").contains(line.back());
    if (key == 0 && !item && (sentence || holds_prose(key_))) return false;
    if (key != 0 && item && margin <= record_margin_) record_margin_ = margin;
    if (margin == record_margin_ ? item : key == 0 && record_margin_ == std::string_view::npos) parts_.end_record();
    if (key != 0) key_ = line.substr(start, key - 1);
    read_value(std::min(line.find_first_not_of(blanks, start + key), line.size()), line.size(),
               key != 0 ? start : margin);
    return true;
  }

  void read_value(std::size_t start, std::size_t end, std::size_t indent) {
    if (start < end && (rest_[start] == '"' || rest_[start] == '\'')) {
      const auto quoted = rest_.substr(start, quoted_size(rest_.substr(start), true));
      end = line_end(start + quoted.size());
      const bool alone = trim(rest_.substr(start, end - start)).size() == quoted.size();
      alone ? parts_.value(key_, unquote(quoted)) : parts_.prose(rest_.substr(start, end - start));
    } else if (start < end || holds_prose(key_)) {
      if (holds_prose(key_) || !entry_follows(end, rest_[std::min(start, rest_.size() - 1)]))
        end = continuation_end(end, indent);
      const auto value = trim(rest_.substr(start, end - start));
      is_bracketed(value) && !holds_prose(key_) ? read_bracketed(value, key_, parts_) : parts_.value(key_, value);
    }
    advance(end);
  }

  std::string_view rest_;
  ResultParts& parts_;
  std::string_view key_;
  std::size_t record_margin_ = std::string_view::npos;
};

}  // namespace

bool holds_prose(std::string_view key) {
  return among<"prose_keys">(text::lower(key.substr(key.find_last_of("_- .") + 1)));
}

void read_result(std::string_view text, ResultParts& parts) {
  if (is_bracketed(trim(text))) {
    read_bracketed(text, "", parts);
  } else {
    LineReader(text, parts).run();
  }
  parts.end_record();
}

}  // namespace mcpgate::policy
