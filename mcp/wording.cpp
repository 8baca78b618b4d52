#include "mcp/wording.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include "mcp/json/writer.hpp"
#include "mcp/schema_keys.hpp"

namespace mcpgate::mcp {
namespace {

std::string without_wording(json::Value value, bool keys_are_names) {
  if (value.is_array()) {
    json::Array array;
    for (const json::Value element : value.elements()) array.raw(without_wording(element, false));
    return array.take();
  }
  if (!value.is_object()) return std::string(value.raw());
  json::Object object;
  for (const auto [key, member] : value.members()) {
    if (keys_are_names) {
      object.raw(key, without_wording(member, false));
    } else if (holds_data(key) || key == "_meta") {
      object.raw(key, member.raw());
    } else if (key != "title" && key != "description") {
      object.raw(key, without_wording(member, is_keyed_by_name(key)));
    }
  }
  return object.take();
}

// A default that is a list, or names several things in one string, is sorted like a list.
std::string sorted(json::Value value) {
  std::vector<std::string> parts;
  for (const json::Value element : value.elements()) parts.push_back(json::canonical(element));
  for (const auto word : std::views::split(value.string(), ',')) {
    const std::string_view part(word);
    parts.emplace_back(part.substr(std::min(part.find_first_not_of(' '), part.size())));
  }
  std::ranges::sort(parts);
  return json::Object().raw(value.is_array() ? "list" : "text", json::string_array(parts)).take();
}

std::string without_order(json::Value value, bool keys_are_names) {
  if (value.is_array()) {
    json::Array array;
    for (const json::Value element : value.elements()) array.raw(without_order(element, false));
    return array.take();
  }
  if (!value.is_object()) return std::string(value.raw());
  json::Object object;
  for (const auto [key, member] : value.members()) {
    const bool is_set = key == "required" || key == "enum" || key == "type" || key == "default";
    if (keys_are_names) {
      object.raw(key, without_order(member, false));
    } else if (is_set && (member.is_array() || (key == "default" && member.is_string()))) {
      object.raw(key, sorted(member));
    } else if (holds_data(key) || key == "_meta") {
      object.raw(key, member.raw());
    } else if (key != "execution" || json::canonical(member) != R"({"taskSupport":"forbidden"})") {
      object.raw(key, without_order(member, is_keyed_by_name(key)));
    }
  }
  return object.take();
}

std::string meaning(json::Value definition) {
  return json::canonical(json::Document::trusted(without_order(definition, false)).root());
}

std::string substance(json::Value definition) {
  return meaning(json::Document::trusted(without_wording(definition, false)).root());
}

}  // namespace

std::string without_wording(json::Value definition) { return without_wording(definition, false); }

bool same_apart_from_order(json::Value left, json::Value right) { return meaning(left) == meaning(right); }

bool same_apart_from_wording(json::Value left, json::Value right) { return substance(left) == substance(right); }

}  // namespace mcpgate::mcp
