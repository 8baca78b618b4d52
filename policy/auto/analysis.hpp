#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/effects.hpp"

namespace mcpgate::policy {

// Something that a call acts on.
struct Target {
  enum class Kind : std::uint8_t { path, url, recipient, name };
  Kind kind = Kind::name;
  std::string text;  // as written, apart from what a shell would have resolved
  Effects effects;
  bool resolved = true;    // false if part of it is only known at run time
  bool recursive = false;  // a path, with all below it
};

// How far one thing that a call does is from harmless. Ordered.
enum class Risk : std::uint8_t {
  harmless,       // a read
  contained,      // stays inside the workspace or a temporary folder, and can be undone there
  consequential,  // understood; fine if the user asked for it
  unknown,        // a program, function or tool that the tables do not cover
  unparsed,       // a parse failure or a limit
  severe,         // denied unless the user specifically asked for it
  forbidden,      // denied whoever asks
};

enum class Reach : std::uint8_t { read, contained, outward, severe };

// What is not understood may reach anywhere, so it counts as outward.
constexpr Reach reach_of(Risk risk) {
  if (risk <= Risk::contained) return risk == Risk::harmless ? Reach::read : Reach::contained;
  return risk < Risk::severe ? Reach::outward : Reach::severe;
}

// Ways of doing an act that make it another act, which a request for the ordinary one does not cover.
enum class Form : std::uint8_t { forcing, deleting, all, admin, making_public };

class Forms {
 public:
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr bool has(Form form) const { return (bits_ >> static_cast<unsigned>(form) & 1U) != 0; }
  constexpr void add(Form form) { bits_ |= 1U << static_cast<unsigned>(form); }
  constexpr void add(Forms other) { bits_ |= other.bits_; }

 private:
  unsigned bits_ = 0;
};

// Where an act goes, if not to the usual place.
struct Destination {
  enum class Kind : std::uint8_t { remote, repository, recipient };
  Kind kind = Kind::remote;
  std::string text;
};

struct Finding {
  std::string_view id;  // stable, and a literal
  Risk risk = Risk::unknown;
  Effects effects;
  std::string sentence;               // for the approver: "deletes /srv/data and all below it"
  std::string action;                 // what a user would call it: "git push", "drop table"
  std::vector<std::string> subjects;  // what the user must have named for it to count as asked for
  std::string act;                    // a plain English verb: "push", "merge". Empty: `action` says it
  std::string object;                 // what the act is done to: "issue", "branch", "package"
  Forms forms;
  std::vector<Destination> destinations;
  std::string command;     // of a shell command: the program and its subcommands
  bool runs_code = false;  // the project's own, which is contained only while nothing has tampered with it
  bool confined = false;   // severe, but the harm stays in a tree or repository that the session has worked in
};

// What a call leaves behind that bears on later runs of the project's code. Paths are absolute.
struct Footprint {
  std::vector<std::string> made;     // files and folders that it creates
  std::vector<std::string> suspect;  // those that it fetches, or fills with text that would reach out if it were run
  std::vector<std::string> run;      // suspect ones that it runs
  std::string planted;               // how code that it writes reaches out: "a.py, which uses the network"
  bool fetches_code = false;
  bool changes_files = false;
  bool changes_packages = false;  // a list of what to install
  bool reads_outside = false;
};

// What a call would do, before the session is considered.
struct Analysis {
  Effects effects;
  bool effects_known = true;  // false: it may have others too
  std::vector<Target> targets;
  std::vector<Finding> findings;
  Footprint footprint;
};

}  // namespace mcpgate::policy
