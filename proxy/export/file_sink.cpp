#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "proxy/export/sinks.hpp"
#include "transport/descriptor.hpp"
#include "transport/linux/system.hpp"

namespace mcpgate::exports {
namespace {

namespace fs = std::filesystem;

template <typename Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void append_to_file(int fd, std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(checked(::write(fd, bytes.data(), bytes.size())));
}

std::string_view read_at(int fd, off_t offset, std::span<char> buffer) {
  return {buffer.data(), static_cast<std::size_t>(checked(::pread(fd, buffer.data(), buffer.size(), offset)))};
}

off_t start_of_last_line(int fd, off_t size) {
  std::array<char, 4096> buffer{};
  for (off_t end = size; end > 0;) {
    const off_t start = std::max<off_t>(end - std::ssize(buffer), 0);
    const std::size_t line_end = read_at(fd, start, std::span(buffer).first(end - start)).rfind('\n');
    if (line_end != std::string_view::npos) return start + static_cast<off_t>(line_end) + 1;
    end = start;
  }
  return 0;
}

// A crash or a full disk leaves part of an event, or zeros. The cursor is not past it, so it is written again.
// Anything else is someone's text, and is kept. Gives the new size.
off_t repair_last_line(int fd, off_t size) {
  constexpr std::string_view event_start = R"({"type":")";
  const off_t start = start_of_last_line(fd, size);
  if (start == size) return size;
  std::array<char, event_start.size()> buffer{};
  const std::string_view torn = read_at(fd, start, buffer);
  if (event_start.starts_with(torn.substr(0, torn.find('\0')))) {
    checked(::ftruncate(fd, start));
    return start;
  }
  append_to_file(fd, "\n");
  return size + 1;
}

// The file is opened for each batch, so others may move or remove it at any time.
class FileSink final : public Destination {
 public:
  explicit FileSink(config::Sink settings) : settings_(std::move(settings)) {}

  transport::Task<Taken> take(Offer offer) override {
    try {
      co_return write(offer.events);
    } catch (const std::system_error& failure) {
      co_return std::unexpected(Setback{"cannot write " + settings_.path + ": " + failure.code().message()});
    }
  }

 private:
  [[nodiscard]] std::size_t write(std::span<const store::Event> events) const {
    const fs::path folder = fs::path(settings_.path).parent_path();
    fs::create_directories(folder);
    const transport::UniqueFd file(
        checked(::open(settings_.path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600)));
    struct stat status{};
    checked(::fstat(file.get(), &status));
    if (!S_ISREG(status.st_mode)) throw std::system_error(std::make_error_code(std::errc::operation_not_supported));
    const auto size = static_cast<std::size_t>(repair_last_line(file.get(), status.st_size));

    std::string text;
    std::size_t count = 0;
    for (const store::Event& event : events) {
      const std::size_t used = size + text.size();
      if (used > 0 && used + event.json.size() >= settings_.rotate_bytes) break;
      text.append(event.json).push_back('\n');
      ++count;
    }
    if (size == 0) {
      const transport::UniqueFd names(checked(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)));
      checked(::fsync(names.get()));
    }
    append_to_file(file.get(), text);
    checked(transport::sync_data(file.get()));
    if (count == 0) rotate();
    return count;
  }

  // Only as far as the first free number, so that a rotation that was cut short removes no second file.
  void rotate() const {
    const auto numbered = [&](std::size_t number) {
      return number == 0 ? settings_.path : settings_.path + '.' + std::to_string(number);
    };
    std::size_t last = 1;
    while (last < settings_.keep_files && fs::exists(numbered(last))) ++last;
    for (; last > 0; --last) fs::rename(numbered(last - 1), numbered(last));
  }

  config::Sink settings_;
};

}  // namespace

std::unique_ptr<Destination> file_sink(const config::Sink& settings) { return std::make_unique<FileSink>(settings); }

}  // namespace mcpgate::exports
