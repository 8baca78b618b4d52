#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "proxy/hosts/step.hpp"

namespace mcpgate::hosts {

// What `setup` has done on this machine. Each change is saved here before it is made, so a run that is killed can be
// undone. It holds the entries as they were, credentials included, and so lies in the data folder.
struct Record {
  struct File {
    std::string host;
    std::filesystem::path path;
    bool created = false;
    std::vector<Step> steps;
  };

  std::vector<File> files;
  // Files, links and folders that did not exist before, other than hosts' files. A folder goes only if it is empty.
  std::vector<std::filesystem::path> made;
  // Of the gateway's config, for as long as only `setup` has written it.
  std::string config_digest;

  // Empty if there is none. Throws if it is damaged.
  static Record read(const std::filesystem::path& data_folder);
  void write(const std::filesystem::path& data_folder) const;
  static std::filesystem::path file_in(const std::filesystem::path& data_folder) { return data_folder / "setup.json"; }

  File& file(std::string_view host, const std::filesystem::path& path);
  // With the folders that it needs.
  void will_make(const std::filesystem::path& path);
  void will_make_folders_for(const std::filesystem::path& path);
};

// The file as it is now, and as it would be without its steps.
struct Undoing {
  Settings now;
  Settings undone;
  bool removes = false;  // `setup` made it, and nothing else is in it

  static std::expected<Undoing, std::string> of(const Record::File& file);
  // Throws if it fails.
  void carry_out() const;
};

}  // namespace mcpgate::hosts
