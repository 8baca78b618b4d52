#include "proxy/hosts/entry.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "mcp/json/writer.hpp"
#include "proxy/config/addresses.hpp"
#include "proxy/config/files.hpp"
#include "proxy/config/references.hpp"
#include "proxy/hosts/switches.hpp"

namespace mcpgate::hosts {
namespace {

namespace fs = std::filesystem;

constexpr auto known_types = std::to_array<std::string_view>(
    {"", "stdio", "local", "remote", "http", "sse", "streamable-http", "streamableHttp", "streamable_http", "url"});
constexpr auto url_keys = std::to_array<std::string_view>({"httpUrl", "url", "serverUrl"});
constexpr auto env_keys = std::to_array<std::string_view>({"env", "environment"});
constexpr auto header_keys = std::to_array<std::string_view>({"headers", "http_headers"});
constexpr auto other_launch_keys = std::to_array<std::string_view>(
    {"cwd", "env_vars", "env_http_headers", "bearer_token_env_var", "scopes", "oauth_resource", "oauth", "transport"});

bool is_scalar(json::Value value) { return value.is_string() || value.is_number() || value.is_boolean(); }
std::string_view scalar_text(json::Value value) { return value.is_string() ? value.string() : value.raw(); }

std::size_t variable_name_size(std::string_view text) {
  const auto* end =
      std::ranges::find_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return config::is_variable_name({text.begin(), end}) ? end - text.begin() : 0;
}

std::string in_braces(std::string_view text, Notation notation) {
  std::string out;
  while (!text.empty()) {
    std::size_t size = 1;
    if ((notation == Notation::none || notation == Notation::opencode) && text.starts_with("${")) {
      out += literal_opening;
      size = 2;
    } else if (notation == Notation::opencode && (text.starts_with("{env:") || text.starts_with("{file:"))) {
      out += "${";
    } else if (notation == Notation::dollars && text.starts_with('$') && variable_name_size(text.substr(1)) != 0) {
      size += variable_name_size(text.substr(1));
      out.append("${").append(text.substr(1, size - 1)) += '}';
    } else {
      out += text.front();
    }
    text.remove_prefix(size);
  }
  return out;
}

// Nobody means "$TOKEN" or "Bearer $TOKEN" as text, whichever host it is for.
Notation notation_of_setting(std::string_view text, Notation notation) {
  const std::string_view word = text.substr(text.rfind(' ') + 1);
  const bool is_variable = word.starts_with('$') && config::is_variable_name(word.substr(1)) &&
                           std::ranges::none_of(word, [](unsigned char letter) { return std::islower(letter) != 0; });
  return notation == Notation::unknown && is_variable ? Notation::dollars : notation;
}

// The project that a project-level file belongs to.
fs::path workspace_of(const fs::path& file) {
  const fs::path whole = config::absolute_path(file);
  const std::vector<Host> hosts = known_hosts();
  for (const Host& host : hosts) {
    if (std::ranges::count(host.server_files, whole) != 0) return {};
  }
  for (const Host& host : hosts) {
    for (const fs::path own : host.project_files) {
      if (own == whole.filename()) return whole.parent_path();
      if (own.has_parent_path() && own.parent_path() == whole.parent_path().filename())
        return whole.parent_path().parent_path();
    }
  }
  return {};
}

class EntryReader {
 public:
  EntryReader(Entry& entry, Notation notation)
      : entry_(entry),
        written_(entry.written),
        // Older versions of Zed keep the command's parts together.
        program_(written_["command"].is_object() ? written_["command"] : written_),
        notation_(notation) {}

  void read() {
    read_command();
    entry_.cwd = in_braces(written_["cwd"].string(), notation_);
    for (const std::string_view key : env_keys) read_pairs(program_[key], entry_.env);
    for (const json::Value variable : written_["env_vars"].elements()) {
      const std::string name((variable.is_object() ? variable["name"] : variable).string());
      if (!written_["env"][name]) entry_.env.emplace_back(name, "${env:" + name + ":-}");
    }
    read_address();
    entry_.is_bridge = entry_.command.size() > 1 && fs::path(entry_.command[0]).filename() == "mcpgate";
    entry_.why_left_out = why_left_out();
  }

 private:
  void read_command() {
    const json::Value command = program_[written_["command"].is_object() ? "path" : "command"];
    std::vector<std::string> words;
    const std::string line(command.string());
    // Cursor takes a whole command line as the command.
    if (program_["args"].size() == 0 && line.find(' ') < line.find_first_of("/\\") &&
        line.find_first_of("\"'") == std::string::npos) {
      std::istringstream parts(line);
      for (std::string word; parts >> word;) words.push_back(word);
    }
    if (words.empty() && !line.empty()) words.push_back(line);
    for (const json::Value word : command.elements()) words.emplace_back(scalar_text(word));
    if (words.empty()) return;
    for (const json::Value argument : program_["args"].elements()) words.emplace_back(scalar_text(argument));
    for (const std::string& word : words) entry_.command.push_back(in_braces(word, notation_));
  }

  void read_pairs(json::Value object, Entry::Pairs& pairs) const {
    for (const auto [name, value] : object.members()) {
      if (is_scalar(value))
        pairs.emplace_back(name, in_braces(scalar_text(value), notation_of_setting(value.string(), notation_)));
    }
  }

  void read_address() {
    for (const std::string_view key : url_keys) {
      if (entry_.url.empty()) entry_.url = in_braces(written_[key].string(), notation_);
    }
    for (const std::string_view key : header_keys) read_pairs(written_[key], entry_.headers);
    for (const auto [name, variable] : written_["env_http_headers"].members())
      entry_.headers.emplace_back(name, "${" + std::string(variable.string()) + "}");
    if (const json::Value variable = written_["bearer_token_env_var"]; variable.is_string())
      entry_.headers.emplace_back("Authorization", "Bearer ${" + std::string(variable.string()) + "}");
  }

  [[nodiscard]] std::string_view why_left_out() const {
    if (std::ranges::count(known_types, written_["type"].string()) == 0)
      return "the gateway does not speak its transport";
    if (entry_.command.empty() && entry_.url.empty()) return "it has neither a command nor a URL";
    if (entry_.command.empty() && !entry_.url.contains("${") && !config::comparable_url(entry_.url))
      return "its URL is not a valid http or https one";
    if (!entry_.command.empty() && fs::path(entry_.command[0]).filename() == "mcpgate")
      return "it is the gateway itself";
    const auto is_wrong = [&](std::string_view key, json::Kind kind) {
      return program_[key] && !program_[key].is_null() && program_[key].kind() != kind;
    };
    if (is_wrong("args", json::Kind::array) || !std::ranges::all_of(program_["args"].elements(), is_scalar) ||
        !std::ranges::all_of(written_["command"].elements(), is_scalar))
      return "its \"args\" is not a list of strings";
    const auto is_no_object = [&](std::string_view key) { return is_wrong(key, json::Kind::object); };
    if (std::ranges::any_of(env_keys, is_no_object) || std::ranges::any_of(header_keys, is_no_object))
      return R"(its "env" or "headers" is not an object)";
    return {};
  }

  Entry& entry_;
  json::Value written_;
  json::Value program_;
  Notation notation_;
};

}  // namespace

std::string Entry::launch_line() const { return json::string_array(command); }

std::vector<Entry> entries_in(const Settings& file, const Host& host) {
  std::vector<Entry> entries;
  const auto add_all = [&](json::Value list, const Path& path, const fs::path& workspace, json::Value project) {
    if (list.size() == 0) return;
    const Switches switches(file, project, workspace);
    for (const auto [name, written] : list.members()) {
      if (path.empty() && !written.is_object()) continue;
      Entry& entry = entries.emplace_back(
          Entry{std::string(name), path / name, written, file.path().string() + json::string_array(path), workspace});
      EntryReader(entry, host.notation).read();
      switches.apply_to(entry);
    }
  };
  const fs::path workspace = workspace_of(file.path());
  for (const Path& list : host.lists) add_all(value_at(file.root(), list), list, workspace, {});
  for (const auto [folder, project] : file.root()["projects"].members())
    add_all(project["mcpServers"], Path{"projects", std::string(folder), "mcpServers"}, folder, project);
  return entries;
}

std::vector<Edit> edits_to_launch(const Entry& entry, const Host& host, std::vector<std::string> command) {
  std::vector<Edit> edits;
  const auto set = [&](std::string_view key, std::string json) {
    edits.push_back({entry.path / key, std::move(json)});
  };
  const auto remove_all = [&](std::span<const std::string_view> keys) {
    for (const std::string_view key : keys) {
      if (entry.written[key]) set(key, "");
    }
  };
  const bool is_opencode = host.notation == Notation::opencode;
  const std::string_view type = is_opencode ? "local" : "stdio";
  if (entry.written["type"] && entry.written["type"].string() != type) set("type", json::quote(type));
  const std::string arguments = json::string_array(std::span(command).subspan(1));
  if (is_opencode) {
    set("command", json::string_array(command));
  } else if (entry.written["command"].is_object()) {
    set("command", json::Object().string("path", command.front()).raw("args", arguments).take());
  } else {
    set("command", json::quote(command.front()));
    set("args", arguments);
  }
  remove_all(url_keys);
  remove_all(env_keys);
  remove_all(header_keys);
  remove_all(other_launch_keys);
  return edits;
}

}  // namespace mcpgate::hosts
