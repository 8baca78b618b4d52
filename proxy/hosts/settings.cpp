#include "proxy/hosts/settings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mcp/json/writer.hpp"
#include "proxy/config/files.hpp"
#include "proxy/config/source_file.hpp"
#include "proxy/hosts/toml.hpp"
#include "transport/descriptor.hpp"

namespace mcpgate::hosts {
namespace {

namespace fs = std::filesystem;

// Editors leave files that are empty or hold only comments, and hosts read those as {}.
std::string empty_object_after(std::string_view text) {
  return fmt::format("{0}{{}}{1}", text.empty() || text.ends_with('\n') ? "" : "\n", line_end_of(text));
}

}  // namespace

std::expected<Settings, std::string> Settings::read(const fs::path& path) {
  std::error_code unreadable;
  const fs::file_type type = fs::status(path, unreadable).type();
  if (type == fs::file_type::not_found) return parse(path, "");
  auto text = type == fs::file_type::directory ? std::unexpected("it is a folder") : config::read_file(path);
  if (!text) return std::unexpected(fmt::format("{}: {}", path.string(), text.error()));
  return parse(path, *std::move(text));
}

std::expected<Settings, std::string> Settings::parse(const fs::path& path, std::string text) {
  Settings settings;
  settings.path_ = path;
  settings.text_ = std::move(text);
  if (path.extension() == ".toml") {
    auto outline = TomlOutline::parse(settings.text_);
    if (!outline) return std::unexpected(fmt::format("{}:{}", path.string(), outline.error()));
    settings.document_ = outline->as_json();
    settings.toml_ = std::make_shared<const TomlOutline>(*std::move(outline));
    return settings;
  }
  auto file = config::SourceFile::parse(path, settings.text_);
  if (!file) {
    auto empty = config::SourceFile::parse(path, settings.text_ + empty_object_after(settings.text_));
    if (!empty || empty->document.root().size() != 0) return std::unexpected(file.error());
    file = std::move(empty);
  }
  if (!file->document.root().is_object()) return std::unexpected(path.string() + ": expected a JSON object");
  settings.document_ = file->document;
  return settings;
}

std::expected<Settings, std::string> Settings::edited(std::span<const Edit> edits, Splices* made) const {
  if (edits.empty()) return *this;
  Splices splices = json_splices(document_, edits);
  std::string text = spliced(document_.text(), splices);
  json::Document wanted;
  if (toml_) {
    wanted = json::Document::trusted(text);
    splices = toml_->splices(text_, edits, wanted.root());
    text = spliced(text_, splices);
  } else if (document_.text().size() != text_.size()) {
    splices = {{text_.size(), 0, text.substr(text_.size())}};
  }
  auto result = parse(path_, std::move(text));
  if (!result || (toml_ && json::canonical(result->root()) != json::canonical(wanted.root())))
    return std::unexpected(path_.string() + ": it is laid out in a way that cannot be edited safely");
  if (made != nullptr) *made = std::move(splices);
  return result;
}

std::vector<fs::path> missing_folders(const fs::path& file) {
  std::vector<fs::path> missing;
  std::error_code unreadable;
  for (fs::path folder = file.parent_path(); folder.has_relative_path() && !fs::exists(folder, unreadable);
       folder = folder.parent_path())
    missing.push_back(folder);
  return missing;
}

std::string obstacle_to_writing(const fs::path& path) {
  std::error_code missing;
  const fs::path real = fs::weakly_canonical(path, missing);
  const fs::file_status status = fs::symlink_status(real, missing);
  if (fs::is_symlink(status)) return "it is a link that leads nowhere";
  if (fs::exists(status) && (status.permissions() & fs::perms::owner_write) == fs::perms::none)
    return "it is read-only";
  const std::vector<fs::path> to_make = missing_folders(real);
  const fs::path folder = (to_make.empty() ? real : to_make.back()).parent_path();
  return ::access(folder.c_str(), W_OK) == 0 && fs::is_directory(folder, missing) ? ""
                                                                                  : "its folder cannot be written to";
}

void replace_file(const fs::path& path, std::string_view expected, std::string_view text) {
  const fs::path real = fs::weakly_canonical(path);
  fs::create_directories(real.parent_path());
  const std::string draft = real.string().append(draft_suffix);
  ::unlink(draft.c_str());
  const transport::UniqueFd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  struct stat old{};
  bool done = file && ::write(file.get(), text.data(), text.size()) == std::ssize(text);
  if (done && ::stat(real.c_str(), &old) == 0) {
    done = (::fchown(file.get(), old.st_uid, old.st_gid) == 0 || old.st_uid == ::geteuid()) &&
           ::fchmod(file.get(), old.st_mode & 07777U) == 0;
  }
  done = done && ::fsync(file.get()) == 0;
  const std::string cause = done ? "another program changed it just now; try again" : transport::describe_errno(errno);
  if (done && config::read_file(real).value_or("") == expected) return fs::rename(draft, real);
  ::unlink(draft.c_str());
  throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), cause));
}

}  // namespace mcpgate::hosts
