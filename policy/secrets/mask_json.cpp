#include <bit>
#include <set>

#include "policy/secrets/members.hpp"
#include "policy/secrets/names.hpp"
#include "policy/secrets/personal_data.hpp"
#include "policy/secrets/scanner.hpp"

namespace mcpgate::policy {
namespace {

using secrets::NameKind;

// Walks a string's decoded text and its JSON spelling side by side.
class StringCursor {
 public:
  explicit StringCursor(json::Value string) : text_(string.string()), raw_(string.raw().data() + 1) {}

  // Where the character at `offset` is spelt. Offsets must not go back.
  const char* advance_to(std::size_t offset) {
    while (at_ < offset) {
      const int size = std::max(1, std::countl_one(static_cast<std::uint8_t>(text_[at_])));
      const int escape_size = size == 4 ? 12 : 6;
      if (*raw_ != '\\') {
        raw_ += size;
      } else {
        raw_ += raw_[1] == 'u' ? escape_size : 2;
      }
      at_ += size;
    }
    return raw_;
  }

 private:
  std::string_view text_;
  const char* raw_;
  std::size_t at_ = 0;
};

// In {"password": {"type": "string"}} the object describes a secret and does not hold one.
bool is_description(json::Value object) {
  return object["type"] || object["$ref"] || object["anyOf"] || object["description"];
}

class Masker {
 public:
  Masker(const SecretScanner& scanner, const PersonalData* personal, json::Value root)
      : scanner_(scanner), personal_(personal), rest_(root.raw()) {}

  void visit(json::Value value, NameKind kind, json::Value parent = {}) {
    if (value.is_string()) {
      visit_string(value, kind);
    } else if (value.is_object()) {
      visit_object(value, kind);
    } else if (value.is_number()) {
      const auto found = find(value.raw());
      if (found.empty() && kind != NameKind::password) return;
      const SecretMatch match = found.empty() ? SecretMatch{.kind = "password"} : found.front();
      replace(value.raw(), '"' + match.label() + '"');
    } else if (value.is_array()) {
      visit_array(value, kind, parent);
    }
  }

  std::optional<std::string> take() {
    if (out_.empty()) return std::nullopt;
    out_ += rest_;
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::vector<SecretMatch> find(std::string_view text) const {
    return personal_ != nullptr ? scanner_.find_all(text) : scanner_.find(text);
  }

  void visit_array(json::Value array, NameKind kind, json::Value parent) {
    const std::vector<secrets::ElementSecret> placed = secrets::secrets_by_place(array, parent, scanner_);
    auto next = placed.begin();
    for (const json::Value element : array.elements()) {
      if (next != placed.end() && next->element.node() == element.node()) {
        visit_string(element, kind, &(next++)->match);
      } else {
        visit(element, kind);
      }
    }
  }

  // All that stands under a member whose name says that it is personal.
  void visit_personal(json::Value value, const PersonalData::Field& field) {
    if (value.is_string() || value.is_number()) {
      if (!field.takes(value.is_string() ? value.string() : value.raw())) return visit(value, NameKind::ordinary);
      return replace(value.raw(), '"' + SecretMatch{.kind = field.kind}.label() + '"');
    }
    for (const json::Value element : value.elements()) visit_personal(element, field);
    std::set<std::string, std::less<>> names;
    for (const json::Member member : value.members()) {
      if (const auto found = find(member.key); !found.empty()) mask_name(value, member, found, names);
      visit_personal(member.value, field);
    }
  }

  void visit_string(json::Value value, NameKind kind, const SecretMatch* placed = nullptr) {
    const std::string_view text = value.string();
    std::vector<SecretMatch> found = find(text);
    if (placed != nullptr) {
      found.push_back(*placed);
      found = joined(std::move(found));
    }
    if (kind != NameKind::ordinary && secrets::is_secret_value(kind, text)) {
      found = {{0, text.size(), found.empty() ? "password" : found.front().kind}};
    }
    if (!found.empty()) replace_matches(value, found);
  }

  void visit_object(json::Value object, NameKind outer) {
    const NameKind inherited = outer != NameKind::ordinary && !is_description(object) ? outer : NameKind::ordinary;
    std::optional<secrets::Labels> labels;
    std::set<std::string, std::less<>> names;
    for (const json::Member member : object.members()) {
      if (const auto found = find(member.key); !found.empty()) mask_name(object, member, found, names);
      NameKind kind = inherited;
      if (secrets::is_value_key(member.key)) {
        if (!labels) labels = secrets::Labels(object);
        kind = std::max(secrets::same_word(member.key, "value") ? outer : kind, labels->kind_of(member));
      }
      if (!member.value.is_boolean()) kind = std::max(kind, secrets::classify_name(member.key));
      const PersonalData::Field* field =
          personal_ != nullptr && kind == NameKind::ordinary ? personal_->field(member.key) : nullptr;
      if (field != nullptr) {
        visit_personal(member.value, *field);
      } else {
        visit(member.value, kind, object);
      }
    }
  }

  // Two masked names must not become one, or a strict reader would refuse the object.
  void mask_name(json::Value object, json::Member member, const std::vector<SecretMatch>& found,
                 std::set<std::string, std::less<>>& names) {
    if (names.empty()) {
      for (const json::Member other : object.members()) names.emplace(other.key);
    }
    replace_matches(member.key_value(), found);
    const std::string masked = scanner_.mask(member.key);
    std::string suffix;
    while (!names.insert(masked + suffix).second) suffix = "#" + std::to_string(++renamed_ + 1);
    replace(member.key_value().raw().substr(member.key_value().raw().size() - 1, 0), suffix);
  }

  void replace_matches(json::Value string, const std::vector<SecretMatch>& found) {
    StringCursor cursor(string);
    for (const SecretMatch& match : found) {
      const char* const begin = cursor.advance_to(match.offset);
      replace({begin, cursor.advance_to(match.offset + match.size)}, match.label());
    }
  }

  void replace(std::string_view part, std::string_view replacement) {
    const auto kept = static_cast<std::size_t>(part.data() - rest_.data());
    out_.append(rest_, 0, kept).append(replacement);
    rest_.remove_prefix(kept + part.size());
  }

  const SecretScanner& scanner_;
  const PersonalData* personal_;
  std::string_view rest_;
  std::string out_;
  std::size_t renamed_ = 0;
};

}  // namespace

std::optional<std::string> SecretScanner::mask_json(json::Value value) const {
  Masker masker(*this, personal_.get(), value);
  masker.visit(value, NameKind::ordinary);
  return masker.take();
}

bool SecretScanner::holds_secret(json::Value value) const {
  Masker masker(*this, nullptr, value);
  masker.visit(value, NameKind::ordinary);
  return masker.take().has_value();
}

}  // namespace mcpgate::policy
