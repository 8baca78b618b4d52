#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mcpgate::policy {

// A word, or a whole address, path or number. In Japanese and Chinese, one character.
struct Token {
  std::string_view text;  // in lower case
  bool after_pause = false;
  bool quoted = false;
  bool marked = false;  // follows a quotation mark or #
  bool priced = false;  // next to a currency sign
  bool ideograph = false;
};

// Reads text one sentence at a time.
class Sentences {
 public:
  struct Options {
    std::size_t max_tokens = std::string::npos;  // a longer sentence is cut
    bool line_ends_sentence = false;
  };
  Sentences(std::string_view text, Options options);

  // Empty at the end. Valid until the next call.
  std::span<const Token> next();
  // The text from this token on.
  [[nodiscard]] std::string_view from(const Token& token) const {
    return {token.text.begin(), std::string_view(text_).end()};
  }
  [[nodiscard]] bool was_question() const { return question_; }

 private:
  [[nodiscard]] std::size_t letter_size(std::size_t at) const;
  [[nodiscard]] std::size_t word_end(std::size_t at) const;
  [[nodiscard]] bool starts_path() const;
  void take_word(std::size_t end);
  bool skip_ends_sentence();

  std::string text_;
  Options options_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
  Token pending_;
  std::size_t quote_end_ = 0;
  bool question_ = false;
};

// In lower case, for Latin and Cyrillic. Every letter keeps its size, so offsets hold.
std::string fold_case(std::string_view text);
// Whether the text starts with a Japanese or Chinese letter.
bool is_ideograph(std::string_view text);
// One spelling for a token: a URL without its scheme or "www.", a Russian word without its ending.
std::string_view plain_form(std::string_view token);
// The host of a URL or of a bare domain name in plain form; otherwise empty.
std::string_view host_part(std::string_view plain);
bool is_iban(std::string_view text);
bool is_number(std::string_view token);

}  // namespace mcpgate::policy
