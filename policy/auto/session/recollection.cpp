#include "policy/auto/session/recollection.hpp"

#include <utility>

#include "policy/auto/session/recorder.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t most_bytes_read_at_once = 16 * 1024;
// About as much text as Evidence has room for, so what is dropped here would have been dropped there.
constexpr std::size_t most_bytes_waiting = 1024 * 1024;

}  // namespace

void Recollection::read(std::string_view text, bool structured, const ResultSource& source) const {
  evidence_.resume_result(source.tool);
  Recorder recorder({fingerprinter, intent, evidence_, secrets_}, source);
  structured ? read_result(text, recorder) : recorder.prose(text);
  recorder.finish();
}

void Recollection::add_text(std::string_view text, bool structured, const ResultSource& source) {
  if (text.size() <= most_bytes_read_at_once) return read(text, structured, source);
  WaitingText added{.structured = structured, .source = source};
  for (waiting_bytes_ += text.size(); waiting_bytes_ > most_bytes_waiting && !waiting_.empty();) {
    // Its buffer is used again, since fresh pages cost more than the copy.
    added.text = std::move(waiting_.front().text);
    waiting_.erase(waiting_.begin());
    waiting_bytes_ -= added.text.size();
    skim_for_secrets(added.text, secrets_);
    evidence_.note_unread();
  }
  added.text = text;
  if (added.text.capacity() > 2 * text.size()) added.text.shrink_to_fit();
  waiting_.push_back(std::move(added));
}

const Evidence& Recollection::results() const {
  waiting_bytes_ = 0;
  for (const auto& [text, structured, source] : std::exchange(waiting_, {})) read(text, structured, source);
  return evidence_;
}

const ReadSecrets& Recollection::read_secrets() const {
  static_cast<void>(results());
  return secrets_;
}

}  // namespace mcpgate::policy
