#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/analysis.hpp"
#include "policy/auto/packs/lists.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/project/writing.hpp"
#include "policy/auto/settings.hpp"
#include "policy/auto/shell/hazard.hpp"
#include "policy/auto/shell/syntax.hpp"
#include "policy/auto/shell/table.hpp"
#include "policy/auto/shell/value.hpp"

namespace mcpgate::policy::shell {

struct Variable {
  Data value;
  bool exported = false;
  bool array = false;
  bool read_only = false;
  bool unset = false;
};

struct Function {
  const Node* definition = nullptr;
  bool called = false;
  bool running = false;
};

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

// The state of one imagined run of a script, and the findings so far.
class Context {
 public:
  Context(const AutoSettings& auto_settings, const Place& where, Analysis& result)
      : settings(auto_settings), place(where), analysis(result), programs(catalog_of(settings.packs.get())) {}

  [[nodiscard]] const Lists& lists() const { return lists_of(settings); }
  [[nodiscard]] mcp::WorkBudget& budget() const { return *analysis.budget; }

  // `what` is the command or construct, as a user would name it.
  void report(const Hazard& hazard, std::string_view what, std::vector<std::string> subjects = {});
  // For what comes about on the way, which a request for `what` does not cover.
  void report(std::string_view hazard, std::string_view what);
  void unparsed(std::string_view reason);
  void ambiguous() { unparsed("shells and parsers read differently"); }
  // Charges work to the call's budget, and to the script's own, which bounds its memory. False, with a finding, once
  // either is used up. `steps` is for work that takes more time than room.
  bool spend(std::size_t units, std::size_t steps = 0);
  // A copy, charged likewise.
  Data copy(const Data& data);

  // Judges a file that is used, and returns what reading it gives.
  Data touch(const Word& path, Effects effects, bool recursive = false);
  void write(const Word& path, const Data& content, Writing how = Writing::part);
  // Where a path leads from each folder that may be the current one. Empty on another machine.
  std::vector<Location> locations(std::string_view path);
  void mark_folders(Traces traces);
  // Judges a URL, and returns whether its host is this machine or a trusted one.
  bool contact(const Word& url, Effects effects);

  [[nodiscard]] Data file_content(const Word& path);

  // Notes a word of the command that unpacked a download: the archive, or the folder that it went to.
  void note_unpacked(std::string_view word);

  void assign(std::string_view name, Data value);
  void change_folder(const Word& folder);
  void add_folders(const std::vector<std::string>& others);

  const AutoSettings& settings;
  Place place;
  Analysis& analysis;
  const Catalog& programs;

  ByName<Variable> variables;
  ByName<Function> functions;
  ByName<Data> files;                    // those written so far, by their last name
  std::vector<std::string> folders{""};  // each that may be the current one; "" is where the script started
  std::vector<std::unique_ptr<Script>> scripts;
  std::vector<const Node*> sinks;  // each `>(...)` that waits for its command's output
  Taint seen;                      // fetched, or packed into a file, anywhere in the script
  std::vector<Location> filled;    // files whose new text is not known, and may stand anywhere in the script
  bool hides_failures = false;     // a command may fail without the call failing
  bool runs_unseen_input = false;
  bool has_channels = false;  // named pipes, sockets or extra descriptors
  int depth = 0;
  int branches = 0;
  int open_loops = 0;

 private:
  void note_written(const Word& path, const Data& content, Writing how);
  [[nodiscard]] bool came_from_archive(std::string_view path) const;

  std::set<std::string, std::less<>> unpacked_;
  friend class Branch;
  std::vector<std::pair<std::string, bool>> assigned_;  // each name, and whether its old value was tame
  std::size_t budget_ = 16 << 20;
};

// Code that may not run, or that runs in a subshell: afterwards, what it assigned is no longer known.
class Branch {
 public:
  explicit Branch(Context& context);
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;
  ~Branch();

  void forget();
  [[nodiscard]] bool changed_state() const;

 private:
  Context& context_;
  std::size_t first_assignment_;
  std::vector<std::string> folders_;
};

// Counts recursion. False, with a finding, when it is too deep or the budget is used up.
class Descent {
 public:
  explicit Descent(Context& context, int levels = 1);
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { context_.depth -= levels_; }
  explicit operator bool() const { return allowed_; }

 private:
  Context& context_;
  int levels_;
  bool allowed_;
};

bool is_number(const Data& value);

}  // namespace mcpgate::policy::shell
