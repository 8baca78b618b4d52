#include "policy/auto/shell/redirect.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/words.hpp"

namespace mcpgate::policy::shell {
namespace {

const Node* child_of(const Node& node, Syntax kind) {
  const auto found = std::ranges::find(node.children, kind, &Node::kind);
  return found == node.children.end() ? nullptr : &*found;
}

// The lines before the first one that is exactly `delimiter`, as bash finds them.
std::optional<std::string_view> document_body(std::string_view rest, std::string_view delimiter, bool strips_tabs,
                                              bool joins_lines) {
  for (std::size_t start = 0; start < rest.size();) {
    const auto end = std::min(rest.find('\n', start), rest.size());
    auto line = rest.substr(start, end - start);
    while (strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
    if (line == delimiter)
      return joins_lines && rest.substr(0, start).ends_with("\\\n") ? std::nullopt
                                                                    : std::optional(rest.substr(0, start));
    if (joins_lines && line.ends_with('\\') && delimiter.starts_with(line.substr(0, line.size() - 1))) break;
    start = end + 1;
  }
  return std::nullopt;
}

}  // namespace

Redirection::Redirection(Context& context, const Redirects& redirects, const Data& input)
    : context_(context), inherited_(input), first_sink_(context.sinks.size()) {
  for (const auto* redirect : redirects) add(*redirect);
}

void Redirection::add(const Node& redirect) {
  if (redirect.kind == Syntax::here_document) return add_document(redirect);
  if (redirect.kind == Syntax::file_redirect) return add_file(redirect);
  const auto word = expand_one(context_, *redirect.script, redirect.children.back().text(), Reading::value, inherited_);
  if (!gaps_are_blank(redirect)) context_.ambiguous();
  feed(redirect, Data::of(word));
}

// Input on another descriptor may or may not end up on stdin.
void Redirection::feed(const Node& redirect, Data data) {
  if (redirect.children.front().kind != Syntax::token) {
    data.taint |= input().taint;
    data = {.taint = data.taint};
  }
  replaced_ = std::move(data);
}

void Redirection::add_file(const Node& redirect) {
  const auto& operation = *child_of(redirect, Syntax::token);
  const auto sign = operation.text();
  const auto written = redirect.text().substr(operation.end - redirect.begin);
  auto words = expand(context_, *redirect.script, written, Reading::arguments, inherited_);
  if (words.size() > 1 && ends_with_descriptor(redirect)) words.pop_back();
  const bool closes = sign.ends_with('-');
  if (words.empty()) return closes ? void() : context_.ambiguous();
  // To a POSIX shell, `a &>file b` is two commands.
  if (sign.starts_with('&') && words.size() > 1) context_.ambiguous();
  arguments.insert(arguments.end(), words.begin() + (closes ? 0 : 1), words.end());
  const auto& target = words.front();
  const bool descriptor = sign.ends_with('&') && target.text.find_first_not_of("0123456789-") == npos;
  context_.has_channels |= sign.ends_with('&') && !text::listed("1 2", target.text);
  if (sign.starts_with('<') && !closes) {
    auto content = descriptor ? Data{} : context_.touch(target, Effect::read);
    feed(redirect, target.text == "/dev/null" ? Data::nothing()
                   : target.content           ? content
                                              : Data{.taint = content.taint});
    return;
  }
  const bool errors_only = redirect.text().starts_with("2>");
  diverted_ = diverted_ || !errors_only;
  if (!closes && !descriptor) outputs_.emplace_back(target, sign.ends_with(">>") ? Writing::part : Writing::whole);
}

void Redirection::add_document(const Node& redirect) {
  const auto* start = child_of(redirect, Syntax::here_start);
  const auto* body = child_of(redirect, Syntax::here_body);
  const auto* end = child_of(redirect, Syntax::here_end);
  if (start == nullptr || body == nullptr || end == nullptr) return context_.ambiguous();
  const std::string_view source = redirect.script->source;
  std::string delimiter(start->text());
  const bool quoted = std::erase_if(delimiter, [](char c) { return c == '\'' || c == '"' || c == '\\'; }) > 0;
  const bool plain = delimiter.find_first_of(" \t;&|<>()$`") == npos && start->text().size() - delimiter.size() <= 2;

  const auto line_end = source.find('\n', std::prev(body)->end);
  const auto after_line = source.substr(std::prev(body)->end, line_end - std::prev(body)->end);
  if (!plain || line_end == npos || after_line.find_first_not_of(" \t") != npos) return context_.ambiguous();
  const auto lines = document_body(source.substr(line_end + 1), delimiter, std::prev(start)->is("<<-"), !quoted);
  if (!lines || source.find_first_not_of('\t', line_end + 1 + lines->size()) + delimiter.size() != end->end) {
    return context_.ambiguous();
  }
  feed(redirect, quoted ? Data{.text = std::string(*lines)}
                        : Data::of(expand_one(context_, *redirect.script, *lines, Reading::document, inherited_)));

  for (const auto* part = std::next(start); part != body; ++part) {
    const auto gap = source.substr(std::prev(part)->end, part->begin - std::prev(part)->end);
    if (gap.find_first_not_of(" \t") != npos || (part->kind == Syntax::comment && gap.empty())) context_.ambiguous();
    if (part->is_redirect()) add(*part);
    if (part->is_statement()) continuations_.push_back(part);
    if (part->kind != Syntax::other) continue;
    const auto words = expand(context_, *redirect.script, part->text(), Reading::arguments, inherited_);
    arguments.insert(arguments.end(), words.begin(), words.end());
  }
}

Data Redirection::finish(Data output) {
  for (const auto& [target, how] : outputs_) context_.write(target, output, how);
  while (context_.sinks.size() > first_sink_) {
    const auto* sink = context_.sinks.back();
    context_.sinks.pop_back();
    output.append(run_node(context_, *sink, {.taint = output.taint}));
  }
  if (diverted_) output = {.taint = output.taint};
  for (const auto* next : continuations_) {
    const Branch branch(context_);
    if (next->text().starts_with('|')) {
      output = run_node(context_, *next, output);
    } else {
      output.append(run_node(context_, *next, inherited_.remainder()).remainder());
    }
  }
  return output;
}

}  // namespace mcpgate::policy::shell
