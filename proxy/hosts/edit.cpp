#include "proxy/hosts/edit.hpp"

#include <algorithm>
#include <map>

#include "mcp/json/writer.hpp"

namespace mcpgate::hosts {
namespace {

constexpr std::string_view json_blanks = " \t\r\n";

// 0 if the text does not begin with one.
std::size_t comment_size(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find_first_of("\r\n"), text.size());
  return text.starts_with("/*") ? text.find("*/", 2) + 2 : 0;
}

std::vector<std::string_view> json_comments_in(std::string_view text) {
  std::vector<std::string_view> comments;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t size = in_string ? 0 : comment_size(text.substr(at)); size != 0) {
      comments.push_back(text.substr(at, size));
      at += size - 1;
    } else if (text[at] == '"') {
      in_string = !in_string;
    } else if (text[at] == '\\') {
      ++at;
    }
  }
  return comments;
}

class JsonEditor {
 public:
  using Edits = std::vector<const Edit*>;

  explicit JsonEditor(const json::Document& document) : text_(document.text()), line_end_(line_end_of(text_)) {
    const std::vector<Item> top = items_of(document.root());
    if (!top.empty() && !indent_at(top.front().begin).empty()) unit_ = indent_at(top.front().begin);
  }

  // `depth` is the place in each edit's path of the key inside `container`.
  void edit(json::Value container, const Edits& edits, std::size_t depth, bool parent_in_lines) {
    std::map<std::string_view, Edits> by_key;
    for (const Edit* edit : edits) by_key[edit->path[depth]].push_back(edit);
    const bool in_lines =
        container.size() == 0 ? parent_in_lines || container.raw().contains('\n') : container.raw().contains('\n');
    const std::vector<Item> items = items_of(container);
    std::vector<const Item*> kept;
    for (const Item& item : items) {
      const auto own = by_key.extract(item.key);
      const Edit* whole = own && own.mapped().front()->path.size() == depth + 1 ? own.mapped().front() : nullptr;
      if (whole != nullptr && whole->json.empty()) {
        remove(item, in_lines);
        continue;
      }
      kept.push_back(&item);
      if (whole != nullptr) replace(item, *whole, in_lines);
      if (whole == nullptr && own && (item.value.is_object() || item.value.is_array()))
        edit(item.value, own.mapped(), depth + 1, in_lines);
    }
    Edits added;
    std::ranges::copy_if(edits, std::back_inserter(added), [&](const Edit* edit) {
      return edit->path.size() == depth + 1 && !edit->json.empty() && by_key.contains(edit->path.back());
    });

    const bool ends_in_comma = !items.empty() && items.back().comma != 0;
    if (!kept.empty() && !ends_in_comma) {
      const Item& last = *kept.back();
      if (added.empty() && last.comma != 0) splices_.push_back({last.comma, 1, ""});
      if (!added.empty() && last.comma == 0) splices_.push_back({last.end, 0, ","});
    }
    if (!added.empty()) append(container, items, added, {in_lines, !kept.empty(), ends_in_comma});
  }

  Splices take() && { return in_order(std::move(splices_)); }

 private:
  // A member or an element.
  struct Item {
    std::string key;
    json::Value value;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t comma = 0;  // 0: none follows
  };
  struct Layout {
    bool in_lines;
    bool follows_others;
    bool ends_in_comma;
  };

  [[nodiscard]] std::size_t offset_of(json::Value value) const { return value.raw().data() - text_.data(); }

  [[nodiscard]] std::vector<Item> items_of(json::Value container) const {
    std::vector<Item> items;
    const auto add = [&](std::string key, json::Value first, json::Value value) {
      const std::size_t end = offset_of(value) + value.raw().size();
      std::size_t next = text_.find_first_not_of(json_blanks, end);
      while (const std::size_t size = comment_size(text_.substr(next)))
        next = text_.find_first_not_of(json_blanks, next + size);
      items.push_back({std::move(key), value, offset_of(first), end, text_[next] == ',' ? next : 0});
    };
    for (const json::Member member : container.members())
      add(std::string(member.key), member.key_value(), member.value);
    for (const json::Value element : container.elements()) add(std::to_string(items.size()), element, element);
    return items;
  }

  // Of the line, as far as that is near: a file may be one line.
  [[nodiscard]] std::string indent_at(std::size_t at) const {
    constexpr std::size_t farthest = 400;
    const std::string_view before = text_.substr(at - std::min(at, farthest), std::min(at, farthest));
    if (!before.contains('\n')) return {};
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    return std::string(line.substr(0, line.find_first_not_of(" \t")));
  }

  [[nodiscard]] std::string comments_of(const Item& item) const {
    std::string kept;
    for (const std::string_view comment : json_comments_in(text_.substr(item.begin, item.end - item.begin)))
      kept.append(comment).append(comment.starts_with("//") ? line_end_ + indent_at(item.begin) : " ");
    return kept;
  }

  // Lists of plain values take one line.
  [[nodiscard]] std::string laid_out(json::Value value, const std::string& indent, bool in_lines) const {
    if (value.size() == 0) return std::string(value.raw());
    in_lines = in_lines && (value.is_object() || std::ranges::any_of(value.elements(), &json::Value::is_object));
    const std::string inner = indent + unit_;
    std::string out(1, value.raw().front());
    const auto begin_item = [&] {
      if (out.size() > 1) out += in_lines ? "," : ", ";
      if (in_lines) out.append(line_end_).append(inner);
    };
    for (const json::Member member : value.members()) {
      begin_item();
      out.append(member.key_value().raw()).append(": ").append(laid_out(member.value, inner, in_lines));
    }
    for (const json::Value element : value.elements()) {
      begin_item();
      out += laid_out(element, inner, in_lines);
    }
    return out + (in_lines ? line_end_ + indent : "") + value.raw().back();
  }

  [[nodiscard]] std::string text_of(const Edit& edit, const std::string& indent, bool in_lines) const {
    return edit.verbatim ? edit.json : laid_out(json::Document::trusted(edit.json).root(), indent, in_lines);
  }

  void replace(const Item& item, const Edit& edit, bool in_lines) {
    const std::size_t value = offset_of(item.value);
    std::string head(text_.substr(item.begin, value - item.begin));
    if (!edit.verbatim && json_comments_in(head).empty()) head.insert(0, comments_of(item));
    splices_.push_back({item.begin, item.end - item.begin, head + text_of(edit, indent_at(item.begin), in_lines)});
  }

  void remove(const Item& item, bool in_lines) {
    std::size_t begin = item.begin;
    std::size_t end = item.end;
    if (item.comma == end) ++end;
    if (item.comma >= end) splices_.push_back({item.comma, 1, ""});
    std::string comments = comments_of(item);
    const char next = text_[text_.find_first_not_of(" \t", end)];
    if (next == '\r' || next == '\n') comments.erase(comments.find_last_not_of(json_blanks) + 1);
    if (comments.empty() && (!in_lines || next == '\r' || next == '\n'))
      begin = text_.find_last_not_of(json_blanks, begin - 1) + 1;
    splices_.push_back({begin, end - begin, comments});
  }

  void append(json::Value container, const std::vector<Item>& items, const Edits& added, Layout layout) {
    const std::size_t closing = offset_of(container) + container.raw().size() - 1;
    const std::size_t tail = text_.find_last_not_of(json_blanks, closing - 1) + 1;
    const std::string outer = indent_at(offset_of(container));
    const std::string indent = items.empty() ? outer + unit_ : indent_at(items.back().begin);
    std::string text;
    for (const Edit* edit : added) {
      if (!text.empty()) text += ',';
      if (layout.in_lines) text += line_end_ + indent;
      if (!layout.in_lines && (layout.follows_others || !text.empty())) text += ' ';
      if (container.is_object()) text += json::quote(edit->path.back()) + ": ";
      text += text_of(*edit, indent, layout.in_lines);
    }
    if (layout.ends_in_comma) text += ',';
    if (layout.in_lines && items.empty() && !container.raw().contains('\n')) text += line_end_ + outer;
    splices_.push_back({tail, 0, text});
  }

  std::string_view text_;
  std::string line_end_;
  std::string unit_ = "  ";
  Splices splices_;
};

}  // namespace

Path operator/(Path path, std::string_view key) {
  path.emplace_back(key);
  return path;
}

json::Value value_at(json::Value root, const Path& path) {
  for (const std::string& key : path) root = root[key];
  return root;
}

Splices in_order(Splices splices) {
  std::multimap<std::pair<std::size_t, bool>, Splice> by_place;
  for (Splice& splice : splices) by_place.emplace(std::pair(splice.at, splice.size != 0), std::move(splice));
  splices.clear();
  for (auto& [place, splice] : by_place) splices.push_back(std::move(splice));
  return splices;
}

Splices json_splices(const json::Document& document, std::span<const Edit> edits) {
  JsonEditor::Edits all;
  all.reserve(edits.size());
  for (const Edit& edit : edits) all.push_back(&edit);
  JsonEditor editor(document);
  editor.edit(document.root(), all, 0, true);
  return std::move(editor).take();
}

std::string spliced(std::string_view text, const Splices& splices) {
  std::string out;
  std::size_t copied = 0;
  for (const Splice& splice : splices) {
    out.append(text.substr(copied, splice.at - copied)).append(splice.text);
    copied = splice.at + splice.size;
  }
  return out.append(text.substr(copied));
}

std::vector<Edit> edits_to_merge(json::Value root, json::Value addition, const Path& at) {
  if (!root || root.is_null()) return {{at, std::string(addition.raw())}};
  std::vector<Edit> edits;
  if (root.kind() != addition.kind()) return edits;
  for (const json::Value element : addition.elements()) edits.push_back({at / end_of_list, std::string(element.raw())});
  for (const json::Member member : addition.members())
    std::ranges::move(edits_to_merge(root[member.key], member.value, at / member.key), std::back_inserter(edits));
  return edits;
}

}  // namespace mcpgate::hosts
