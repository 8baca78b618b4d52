#include "policy/auto/session_memory.hpp"

#include <algorithm>
#include <array>

#include "policy/auto/session/recorder.hpp"
#include "policy/auto/tool/profile.hpp"
#include "policy/secrets/scanner.hpp"
#include "policy/tool.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t max_text_read = 1024 * 1024;

Recorder::Source study_call(const ToolProfile& tool, json::Value arguments, const Recollection& memory) {
  constexpr std::size_t longest_argument = 2048;
  Recorder::Source source;
  bool all_named = true;
  bool any_named = false;
  for_each_argument(tool, arguments, [&](const Argument& argument) {
    if (argument.text().empty() || argument.text().size() > longest_argument) return;
    const auto phrase = memory.fingerprinter.of_value(argument.text());
    source.arguments.insert(phrase.whole);
    const bool opens =
        argument.role == Role::path && tool.deed.reads() && tool.deed.verb != "list" && tool.deed.verb != "search";
    source.document = source.document || opens || argument.role == Role::url || argument.role == Role::shell;
    if (std::ranges::count(std::array{Role::url, Role::path, Role::name, Role::recipient, Role::query}, argument.role) >
        0) {
      const auto mention =
          argument.role == Role::path ? memory.intent.of_path(argument.text()) : memory.intent.of(phrase);
      (mention.whole ? any_named : all_named) = mention.whole;
    }
  });
  source.delegated = memory.intent.summary().refers && any_named && all_named;
  source.links_wanted =
      !source.document && any_named && all_named && (memory.intent.of_topic("link").asked & act::looking) != 0;
  return source;
}

std::vector<std::string_view> texts_of(json::Value result) {
  std::vector<std::string_view> texts;
  for (const auto block : result["content"].elements()) {
    for (const auto text : {block["text"], block["resource"]["text"], block["description"]}) {
      if (text.is_string()) texts.push_back(text.string());
    }
  }
  return texts;
}

// Many servers repeat their text as {"result": text}.
bool adds_nothing(json::Value structured, const std::vector<std::string_view>& texts) {
  if (!structured.is_object() && !structured.is_array()) return true;
  return structured.size() == 1 && structured.is_object() && !texts.empty() &&
         (*structured.members().begin()).value.string() == texts.front();
}

}  // namespace

SessionMemory::SessionMemory(std::string_view fingerprint_key)
    : state_(std::make_unique<Recollection>(fingerprint_key)) {}
SessionMemory::~SessionMemory() = default;

void SessionMemory::add_user_message(std::string_view text) {
  state_->intent.add(text);
  state_->bench.note_user_message();
}

void SessionMemory::add_result(const Tool& tool, json::Value arguments, json::Value result,
                               const SecretScanner& secrets) {
  auto texts = texts_of(result);
  const auto plain_texts = texts.size();
  if (const auto structured = result["structuredContent"]; !adds_nothing(structured, texts))
    texts.push_back(structured.raw());
  std::size_t size = 0;
  for (const auto text : texts) {
    size += text.size();
    for (const auto& match : secrets.find(text))
      state_->secrets.add(text.substr(match.offset, match.size), Secrecy::certain);
  }
  state_->bench.note_result(tool.name, arguments, texts, result["isError"].is_true() || result["is_error"].is_true());
  if (size > max_text_read) return state_->evidence.note_unread();

  state_->evidence.begin_result(tool.name);
  auto source = study_call(*tool.profile, arguments, *state_);
  const bool unstructured = source.document || result["isError"].is_true() || result["is_error"].is_true();
  source.document = unstructured;
  Recorder recorder(*state_, std::move(source));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    // Brackets are still taken apart, since their strings have escapes.
    const bool bracketed = i >= plain_texts || texts[i].starts_with('{') || texts[i].starts_with('[');
    unstructured && !bracketed ? recorder.prose(texts[i]) : read_result(texts[i], recorder);
  }
  recorder.finish();
}

Workbench& SessionMemory::bench() { return state_->bench; }

void SessionMemory::mark_results_lost() {
  state_->evidence.note_unread();
  state_->bench.note_lost();
}

void SessionMemory::mark_lost() {
  state_->intent.forget();
  mark_results_lost();
}

}  // namespace mcpgate::policy
