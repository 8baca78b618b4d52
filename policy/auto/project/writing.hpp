#pragma once

#include <cstdint>
#include <string_view>

#include "mcp/json/document.hpp"
#include "policy/auto/analysis.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/settings.hpp"

// Adds to a call's footprint what it means to write a file: whether the session made it, and what its text would do.
namespace mcpgate::policy {

struct ToolProfile;

enum class Writing : std::uint8_t {
  whole,
  output,        // all of it, by a build
  part,          // the rest of the file stays
  new_folder,    // fails if it is there
  maybe_folder,  // passes if it is there, and so does not show that it was not
  maybe_file,    // likewise
};

// Call it before `analyse_path` notes the write.
void note_made(const Location& at, Writing how, const AutoSettings& settings, const Place& place, Analysis& analysis);

struct Content {
  std::string_view text;
  std::string_view replaced;
  bool loose = false;  // as in Code
};
void note_content(const Location& at, const Content& content, const AutoSettings& settings, const Place& place,
                  Analysis& analysis);

// Both, for a tool whose arguments hold a path and a text.
void note_tool_writes(const ToolProfile& tool, json::Value arguments, const AutoSettings& settings, const Place& place,
                      Analysis& analysis);

// A source and the place that it is moved to.
void note_move(const Location& from, std::string_view to, const Place& place, Analysis& analysis);

// Once all of a call is read.
void conclude_footprint(Footprint& footprint);

}  // namespace mcpgate::policy
