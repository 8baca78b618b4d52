#include "proxy/audit/draft_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "transport/linux/system.hpp"

namespace mcpgate::audit {

DraftFile::DraftFile(const std::filesystem::path& target)
    : target_(absolute(target)), path_(target_.string() + ".partial") {
  ::unlink(path_.c_str());
  file_ = transport::UniqueFd(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  require(static_cast<bool>(file_));
}

DraftFile::~DraftFile() { ::unlink(path_.c_str()); }

void DraftFile::require(bool done) const {
  if (!done) throw std::system_error(errno, std::generic_category(), "cannot write " + target_.string());
}

void DraftFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    require(written > 0);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  // One large sync at the end would hold up the store's own.
  transport::start_writing_out(file_.get());
}

void DraftFile::publish() {
  require(::fsync(file_.get()) == 0);
  if (exists(target_)) throw std::runtime_error(target_.string() + " exists already");
  require(::rename(path_.c_str(), target_.c_str()) == 0);
  const transport::UniqueFd folder(::open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  require(folder && ::fsync(folder.get()) == 0);
}

}  // namespace mcpgate::audit
