#include "policy/auto/project/code_reach.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "policy/auto/packs/lists.hpp"
#include "policy/auto/path.hpp"
#include "policy/auto/path_text.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/project/code_text.hpp"
#include "policy/auto/shell/shell.hpp"
#include "policy/auto/shell/table.hpp"
#include "policy/auto/url.hpp"

namespace mcpgate::policy {
namespace {

using namespace code_text;

constexpr std::string_view unread = "is more than auto can read";
constexpr int deepest_nesting = 3;
constexpr std::int64_t steps_per_byte = 4;
constexpr std::int64_t steps_per_path = 300;

class CodeReader {
 public:
  CodeReader(const Code& code, const AutoSettings& settings, const Place& place, mcp::WorkBudget& budget)
      : code_(code), settings_(settings), lists_(lists_of(settings)), place_(place), budget_(budget) {
    ++place_.nesting;
    for (const auto line : text::split(code.replaced, "\n")) old_lines_.insert(trimmed(line));
  }

  std::string read() && {
    const auto size = static_cast<std::int64_t>(code_.text.size() + code_.replaced.size());
    if (place_.nesting > deepest_nesting || !budget_.charge(size * steps_per_byte)) return std::string(unread);
    const auto name = text::lower(text::base_name(code_.file));
    const auto first_line = code_.text.substr(0, code_.text.find('\n'));
    script_ = lists_.shell_files.has(name) || (first_line.starts_with("#!") && first_line.contains("sh"));
    // The shell's parser knows better than the signs what a whole script does.
    if (script_ && !code_.loose && code_.replaced.empty()) {
      read_command(code_.text, true);
      return std::move(found_);
    }
    recipes_ = lists_.recipe_files.has(name);
    tasks_ = lists_.task_files.has(name);
    keyed_tasks_ = tasks_ && name.ends_with(".json");
    backquotes_run_ = lists_.backquote_files.has(name);
    read_signs();
    for (const auto line : text::split(code_.text, "\n")) {
      if (found_.empty() && !is_exempt(line)) read_line(line);
    }
    return budget_.exhausted() ? std::string(unread) : std::move(found_);
  }

  std::string read_as_argument() && {
    read_signs();
    const auto value = code_.text.substr(code_.text.substr(0, code_.text.find(' ')).find('=') + 1);
    if (value.size() < code_.text.size() && !code_.text.starts_with('-')) read_program_name(value);
    if (value.contains(' ') && place_.nesting <= deepest_nesting) read_command(value, false);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_exempt(std::string_view line) const {
    return is_comment(line) || (!old_lines_.empty() && old_lines_.contains(trimmed(line)));
  }

  void note(std::string_view what, std::string_view sign) {
    constexpr std::size_t longest_sign = 60;
    if (found_.empty())
      found_.append(what)
          .append(" (")
          .append(mcp::cut_and_mark(trimmed(sign, " \t\"'`=(,;"), longest_sign))
          .append(")");
  }

  void read_line(std::string_view line) {
    std::string_view key;
    for (const auto literal : literals_of(line)) {
      const bool task = keyed_tasks_ && lists_.task_keys.has(std::exchange(key, literal)) &&
                        literal.find_first_of("^~0123456789") != 0;
      const bool runs =
          backquotes_run_ && line[literal.end() - line.begin()] == '`' && !trimmed(line).starts_with("# ");
      task || runs ? read_command(unescaped(literal), true) : read_literal(literal);
    }
    if (line.starts_with("+++ ")) read_path(trimmed(line.substr(line.starts_with("+++ b/") ? 6 : 4)), true);
    if (script_ || recipes_ || tasks_) code_.loose ? read_pieces(line) : read_line_of_commands(line);
  }

  void read_signs() {
    const std::string_view all = code_.text;
    for (std::size_t from = 0; found_.empty();) {
      const auto sign = lists_.any_signs.find(all, from);
      if (sign.empty()) return;
      const auto at = static_cast<std::size_t>(sign.data() - all.data());
      const auto start = all.rfind('\n', at) + 1;
      from = std::min(all.find('\n', at), all.size());
      const auto line = all.substr(start, from - start);
      if (!is_exempt(line)) read_line_with_sign(line);
    }
  }

  void read_line_with_sign(std::string_view line) {
    constexpr std::size_t longest_call = 2000;
    if (!budget_.charge(static_cast<std::int64_t>(line.size() + 100) * 2 * steps_per_byte)) return note(unread, "");
    const auto check = [&](const SignList& signs, std::string_view what) {
      if (const auto sign = signs.find(line); !sign.empty()) note(what, sign);
    };
    check(lists_.network_signs, "uses the network");
    check(lists_.credential_signs, "reaches for credentials");
    check(lists_.outside_signs, "reaches outside the workspace");
    check(lists_.hiding_signs, "runs code or programs that its text does not show");
    const auto each = [&](const SignList& signs, const auto& visit) {
      for (auto sign = signs.find(line); !sign.empty() && found_.empty() && budget_.charge(steps_per_path);
           sign = signs.find(line, sign.end() - line.begin())) {
        // A sign may end with the quote that opens an argument.
        const auto kept = sign.substr(0, sign.find_last_not_of("\"'`$") + 1);
        visit(sign, std::string_view(kept.end(), code_.text.end()).substr(0, longest_call));
      }
    };
    each(lists_.spawn_signs, [&](auto, std::string_view after) { read_command(command_of_call(after), true); });
    each(lists_.file_signs, [&](auto, std::string_view after) { read_path(first_literal(after), true); });
    each(lists_.deletion_signs, [&](auto sign, std::string_view after) { read_deletion(sign, first_literal(after)); });
  }

  // Programs clear up after themselves all the time, so in a file only a tree that is spelled out counts.
  void read_deletion(std::string_view sign, std::string_view path) {
    const bool tree = sign.contains("tree") || sign.contains("All") || sign.contains("_all") || sign.contains("rm");
    if (!code_.file.empty() && (path.empty() || !tree)) return;
    Analysis analysis;
    if (!path.empty()) analyse_path(path, Effect::remove, tree, settings_, place_, analysis);
    if (path.empty() || std::ranges::any_of(analysis.findings, is_outward))
      note("deletes or moves files", path.empty() ? sign : path);
  }

  static bool is_outward(const Finding& finding) { return finding.risk > Risk::contained; }

  void read_literal(std::string_view literal) {
    if (literal.contains(' ')) {
      if (tasks_) read_command(unescaped(literal), false);
    } else if (literal.contains("://")) {
      read_url(literal);
    } else if (literal.find_first_of("/~.") == 0 || literal.contains("/.")) {
      read_path(literal, false);
    }
  }

  // Many libraries fetch whatever address they are given in place of a file's name.
  void read_url(std::string_view url) {
    const auto host = url_host(url);
    if (!host || host->find_first_of("{$%") != text::npos || classify_host(*host) == AddressKind::loopback) return;
    const bool only_a_name = text::any_glob_matches(
        "example.com example.org www.example.com testserver www.w3.org *json-schema.org schemas.* maven.apache.org",
        *host);
    if (!only_a_name && !is_trusted_host(*host, settings_)) note("names another machine", *host);
  }

  // `opened`: it is certainly a file's name, and not a route or a pattern.
  void read_path(std::string_view path, bool opened) {
    if (path.size() < (opened ? 1 : 3) || (!opened && text::has_glob(path)) || !budget_.charge(steps_per_path)) return;
    Place here = place_;
    // An import is relative to its file, and an opened file to the current folder; the file's is the deeper one.
    const auto folder = code_.file.substr(0, code_.file.rfind('/'));
    if (path.starts_with("../") && !folder.empty() && !opened)
      here = {.local = true, .cwd = folder, .extra_workspace = root(), .bench = place_.bench};
    const Location at = locate(path, settings_, here);
    if (at.secret || at.private_settings) return note("reaches for credentials", path);
    if (at.zone == Zone::sink || at.zone == Zone::workspace || at.scratch) return;
    if (at.zone == Zone::git && !code_.file.empty()) return;
    if (at.in_workspace) return note("names a file that other programs run or obey", path);
    const auto top = path.substr(0, path.find('/', 1));
    const bool real = path.starts_with("~/") || path.starts_with("../") ||
                      (top.size() + 1 < path.size() &&
                       text::listed("/etc /root /home /Users /var /usr /opt /proc /sys /srv /mnt /boot /Library", top));
    if ((opened || real) && at.zone != Zone::temp && !path.starts_with("/usr/bin/"))
      note("reaches outside the workspace", path);
  }

  // The workspace of the file, spelled as its path is.
  std::string_view root() {
    if (root_.empty()) root_ = locate(".", settings_, place_).root;
    return root_;
  }

  // Of a command that writes a script, any piece may end up as a line of it.
  void read_pieces(std::string_view line) {
    const std::string plain = unescaped(line);
    for (auto piece : text::split(plain, "/|;'\"\t\n")) {
      piece = trimmed(piece, " @0123456789$");
      if (piece.starts_with("i ") || piece.starts_with("a ") || piece.starts_with("c ")) piece.remove_prefix(2);
      if (reaches_others(piece) && piece.contains(' ')) read_command(piece, false);
    }
  }

  [[nodiscard]] bool reaches_others(std::string_view command) const {
    const auto* program =
        shell::catalog_of(settings_.packs.get()).find(text::base_name(command.substr(0, command.find(' '))));
    return program != nullptr && !program->has(shell::Trait::built_in) &&
           (!program->subcommands.empty() || program->has(shell::Trait::uses_network) ||
            program->has(shell::Trait::verb_decides) || program->row->hazard->risk > Risk::harmless ||
            command.starts_with("rm "));
  }

  // The value of a variable, which a recipe may run.
  void read_program_name(std::string_view value) {
    const auto* program = shell::catalog_of(settings_.packs.get()).find(value.substr(0, value.find(' ')));
    if (program != nullptr && (program->has(shell::Trait::uses_network) || program->has(shell::Trait::verb_decides)))
      note("uses the network", value);
  }

  // `test: deploy` runs that target, and `TOOL = curl` says what a recipe's program is.
  void read_rule(std::string_view line) {
    const auto rule = line.substr(0, line.find(';'));
    if (const auto equals = rule.find('='); equals != text::npos) {
      const auto value = trimmed(line.substr(equals + 1));
      read_program_name(value);
      if (value.contains(' ') && reaches_others(value)) read_command(without_variables(value), false);
    } else if (const auto colon = rule.find(':'); colon != text::npos && !rule.starts_with('.')) {
      read_command(without_variables("make " + std::string(rule.substr(colon + 1))), false);
      if (rule.size() < line.size())
        read_command(without_variables(trimmed(line.substr(rule.size() + 1), " @-")), true);
    }
  }

  void read_line_of_commands(std::string_view line) {
    const bool indented = line.starts_with('\t') || line.starts_with(' ');
    if (recipes_ && !indented && line.contains("$(shell "))
      return read_command(without_variables("echo " + std::string(line.substr(line.find("$(shell ")))), true);
    line = trimmed(line, " \t@-+");
    if (line.ends_with('\\')) line.remove_suffix(1);
    if (line.starts_with('#') || line.empty() || line.starts_with('"')) return;
    if (recipes_) return indented ? read_command(without_variables(line), true) : read_rule(line);
    if (script_) return read_command(line, true);
    // In YAML and INI, a command follows a key, or stands alone.
    const auto key_end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_ ");
    const bool keyed = key_end != text::npos && line.substr(key_end).find_first_of(":=") == 0 &&
                       !trimmed(line.substr(0, key_end)).contains(' ');
    if (keyed) line = trimmed(line.substr(key_end + 1));
    if (const auto at = line.find("COMMAND "); at != text::npos)
      line = line.substr(at + 8, line.find_last_not_of(')') - at - 7);
    if (line.contains(' ')) read_command(line, false);
  }

  // `certain`: it is a command, and not text that may be one, so what is not understood counts too.
  void read_command(std::string_view command, bool certain) {
    if (!found_.empty()) return;
    const auto first = command.substr(0, command.find(' '));
    const bool may_be = first.contains('=') || first.starts_with("./") || command.find_first_of(";&|") != text::npos ||
                        shell::catalog_of(settings_.packs.get()).find(text::base_name(first)) != nullptr;
    if (!certain && !may_be) return;
    Analysis analysis{.budget = &budget_};
    analyse_shell(command, settings_, place_, analysis);
    for (const Finding& finding : analysis.findings) {
      const bool unclear = finding.risk == Risk::unknown || finding.risk == Risk::unparsed;
      if (!is_outward(finding) || (unclear && !certain && finding.id != "unseen_code")) continue;
      found_ = finding.sentence.substr(0, finding.sentence.find(", wh"));
      return;
    }
    const auto contacted = [](const Target& target) { return target.kind == Target::Kind::url; };
    if (const auto url = std::ranges::find_if(analysis.targets, contacted); url != analysis.targets.end())
      return note("uses the network", url->text);
    if (analysis.footprint.reads_outside || analysis.footprint.fetches_code) note("uses the network", command);
    if (!analysis.footprint.planted.empty() && found_.empty()) found_ = "writes " + analysis.footprint.planted;
  }

  const Code& code_;
  const AutoSettings& settings_;
  const Lists& lists_;
  Place place_;
  mcp::WorkBudget& budget_;
  boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> old_lines_;
  bool script_ = false;
  bool recipes_ = false;
  bool tasks_ = false;
  bool keyed_tasks_ = false;
  bool backquotes_run_ = false;
  std::string root_;
  std::string found_;
};

}  // namespace

std::string reach_of_code(const Code& code, const AutoSettings& settings, const Place& place, mcp::WorkBudget& budget) {
  return CodeReader(code, settings, place, budget).read();
}

std::string reach_of_argument(std::string_view word, const AutoSettings& settings, const Place& place,
                              mcp::WorkBudget& budget) {
  const Code code{.text = word};
  return CodeReader(code, settings, place, budget).read_as_argument();
}

}  // namespace mcpgate::policy
