#include "proxy/hosts/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "mcp/json/writer.hpp"
#include "proxy/config/data_folder.hpp"
#include "proxy/config/files.hpp"

namespace mcpgate::hosts {

Record Record::read(const std::filesystem::path& data_folder) {
  Record record;
  std::error_code unreadable;
  if (!std::filesystem::exists(file_in(data_folder), unreadable)) return record;
  const auto saved = json::Document::parse(config::read_file(file_in(data_folder)).value_or(""));
  if (!saved) throw std::runtime_error(file_in(data_folder).string() + " cannot be read; restore it from a backup");
  for (const json::Value entry : (*saved)["files"].elements()) {
    File& file = record.file(entry["host"].string(), entry["path"].string());
    file.created = entry["created"].is_true();
    for (const json::Value step : entry["steps"].elements()) file.steps.push_back(Step::from_json(step));
  }
  for (const json::Value path : (*saved)["made"].elements()) record.made.emplace_back(path.string());
  record.config_digest = (*saved)["config_digest"].string();
  return record;
}

void Record::write(const std::filesystem::path& data_folder) const {
  json::Array saved_files;
  for (const File& file : files) {
    json::Array steps;
    for (const Step& step : file.steps) steps.raw(step.json());
    saved_files.raw(json::Object()
                        .string("host", file.host)
                        .string("path", file.path.string())
                        .boolean("created", file.created)
                        .raw("steps", steps.take())
                        .take());
  }
  json::Array paths;
  for (const std::filesystem::path& path : made) paths.string(path.string());
  config::write_private_file(file_in(data_folder), json::Object()
                                                       .raw("files", saved_files.take())
                                                       .raw("made", paths.take())
                                                       .string("config_digest", config_digest)
                                                       .take());
}

Record::File& Record::file(std::string_view host, const std::filesystem::path& path) {
  const auto known = std::ranges::find(files, path, &File::path);
  std::error_code unreadable;
  return known != files.end()
             ? *known
             : files.emplace_back(File{std::string(host), path, !std::filesystem::exists(path, unreadable)});
}

void Record::will_make_folders_for(const std::filesystem::path& path) {
  for (const std::filesystem::path& folder : std::views::reverse(missing_folders(path))) {
    if (std::ranges::count(made, folder) == 0) made.push_back(folder);
  }
}

void Record::will_make(const std::filesystem::path& path) {
  will_make_folders_for(path);
  if (std::ranges::count(made, path) == 0) made.push_back(path);
}

std::expected<Undoing, std::string> Undoing::of(const Record::File& file) {
  const std::vector<Host> hosts = known_hosts();
  const auto host = std::ranges::find(hosts, file.host, &Host::name);
  if (host == hosts.end())
    return std::unexpected(fmt::format("{}: this version does not know {}", file.path.string(), file.host));
  const auto now = Settings::read(file.path);
  auto undone = now;
  for (const Step& step : std::views::reverse(file.steps)) {
    if (undone) undone = step.undone(*undone, *host);
  }
  if (!undone) return std::unexpected(undone.error());
  const bool is_blank = undone->text().find_first_not_of("{} \t\r\n") == std::string::npos;
  return Undoing{*now, *undone, file.created && is_blank};
}

void Undoing::carry_out() const {
  std::error_code missing;
  std::filesystem::remove(std::filesystem::weakly_canonical(now.path(), missing).string() + std::string(draft_suffix),
                          missing);
  if (removes) {
    std::filesystem::remove(now.path());
  } else if (undone.text() != now.text()) {
    replace_file(now.path(), now.text(), undone.text());
  }
}

}  // namespace mcpgate::hosts
