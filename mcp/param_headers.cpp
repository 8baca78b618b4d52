#include "mcp/param_headers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "mcp/base64.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/key_case.hpp"
#include "mcp/schema_keys.hpp"

namespace mcpgate::mcp {
namespace {

constexpr std::string_view wrapper_start = "=?base64?";
constexpr std::string_view wrapper_end = "?=";
constexpr std::string_view annotation = "x-mcp-header";
constexpr std::size_t most_headers = 256;

bool is_wrapped(std::string_view text) { return text.starts_with(wrapper_start) && text.ends_with(wrapper_end); }

bool is_printable(char byte) { return byte >= ' ' && byte <= '~'; }

bool is_token(std::string_view text) {
  constexpr std::string_view separators = " \"(),/:;<=>?@[\\]{}";
  return !text.empty() && std::ranges::all_of(text, is_printable) &&
         text.find_first_of(separators) == std::string_view::npos;
}

bool is_mirrorable(json::Value type) {
  if (!type.is_array()) return type.string() == "string" || type.string() == "integer" || type.string() == "boolean";
  return type.size() > 0 && std::ranges::all_of(type.elements(), [](json::Value one) {
           return one.string() == "null" || is_mirrorable(one);
         });
}

class AnnotationSearch {
 public:
  std::expected<std::vector<ParamHeader>, std::string> run(json::Value schema) {
    visit(schema, true);
    if (!fault_.empty()) return std::unexpected(std::move(fault_));
    return std::move(headers_);
  }

 private:
  void visit(json::Value schema, bool reachable) {
    for (const json::Value element : schema.elements()) visit(element, false);
    for (const auto [keyword, value] : schema.members()) {
      if (keyword == annotation) {
        add(value, schema["type"], reachable && !path_.empty());
      } else if (is_keyed_by_name(keyword)) {
        for (const auto [name, subschema] : value.members()) {
          path_.emplace_back(name);
          visit(subschema, reachable && keyword == "properties");
          path_.pop_back();
        }
      } else if (!holds_data(keyword)) {
        visit(value, false);
      }
    }
  }

  void add(json::Value name, json::Value type, bool reachable) {
    if (!is_token(name.string())) return refuse(name, "is not an HTTP token");
    if (!reachable) return refuse(name, "is not on a property that is reached through \"properties\" alone");
    if (!is_mirrorable(type)) return refuse(name, "is not on a string, integer or boolean");
    if (!names_.insert(fold_case(name.string())).second) return refuse(name, "is used twice");
    if (headers_.size() == most_headers) return refuse(name, "is one more than the 256 that a tool may have");
    headers_.push_back({std::string(param_header_prefix).append(name.string()), path_});
  }

  void refuse(json::Value name, std::string_view why) {
    constexpr std::size_t shown = 64;
    if (!fault_.empty()) return;
    fault_ = "the x-mcp-header " + json::quote((name.is_string() ? name.string() : name.raw()).substr(0, shown)) + " ";
    fault_ += why;
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
  std::vector<ParamHeader> headers_;
  std::string fault_;
};

json::Value argument_at(const ParamHeader& header, json::Value arguments) {
  for (const std::string& key : header.path) arguments = arguments[key];
  return arguments;
}

// 42.0 and 4.2e1 become 42. Anything but an integer in JavaScript's safe range stays as written.
std::string plain_integer(std::string_view text) {
  constexpr double safe_range = 9007199254740991.0;
  double number = 0;
  const auto [stop, failure] = std::from_chars(text.begin(), text.end(), number);
  const bool safe = failure == std::errc() && stop == text.end() && std::abs(number) <= safe_range;
  return safe && std::trunc(number) == number ? std::to_string(static_cast<std::int64_t>(number)) : std::string(text);
}

}  // namespace

std::string encode_header_value(std::string_view value) {
  const bool bare = std::ranges::all_of(value, is_printable) && !value.starts_with(' ') && !value.ends_with(' ') &&
                    !is_wrapped(value);
  return bare ? std::string(value) : std::string(wrapper_start).append(to_base64(value)).append(wrapper_end);
}

std::optional<std::string> decode_header_value(std::string_view header) {
  if (!std::ranges::all_of(header, [](char byte) { return is_printable(byte) || byte == '\t'; })) return {};
  if (!is_wrapped(header)) return std::string(header);
  header.remove_prefix(wrapper_start.size());
  if (header.size() < wrapper_end.size()) return {};
  header.remove_suffix(wrapper_end.size());
  return from_base64(header);
}

std::expected<std::vector<ParamHeader>, std::string> param_headers(json::Value input_schema) {
  // This runs for every call, and few schemas hold the annotation, plainly or spelt with escapes.
  if (!input_schema.raw().contains(annotation) && !input_schema.raw().contains("\\u00")) return {};
  return AnnotationSearch().run(input_schema);
}

std::optional<std::string> param_value(const ParamHeader& header, json::Value arguments) {
  const json::Value value = argument_at(header, arguments);
  if (value.is_string()) return std::string(value.string());
  if (value.is_number()) return plain_integer(value.raw());
  if (value.is_boolean()) return std::string(value.raw());
  return {};
}

bool param_matches(const ParamHeader& header, json::Value arguments, std::optional<std::string_view> raw_header) {
  const std::optional<std::string> expected = param_value(header, arguments);
  if (!expected || !raw_header) return !expected && !raw_header;
  const std::optional<std::string> given = decode_header_value(*raw_header);
  return given && (argument_at(header, arguments).is_number() ? plain_integer(*given) : *given) == *expected;
}

std::string_view name_for_header(std::string_view method, json::Value params) {
  if (method == "tools/call" || method == "prompts/get") return params["name"].string();
  if (method == "resources/read") return params["uri"].string();
  const bool names_task = method == "tasks/get" || method == "tasks/update" || method == "tasks/cancel";
  return names_task ? params["taskId"].string() : std::string_view();
}

}  // namespace mcpgate::mcp
