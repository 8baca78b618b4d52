// A session's memory as bytes, for the replica that takes the session over.
#include <bit>
#include <stdexcept>

#include "policy/auto/session/recollection.hpp"
#include "policy/auto/session_memory.hpp"

namespace mcpgate::policy {
namespace {

static_assert(std::endian::native == std::endian::little, "values are saved as they lie in memory");

// Raise it when a member, or the meaning of an act's bit or of a fingerprint, changes.
constexpr std::uint32_t saved_format = 2;

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

class Packer {
 public:
  void operator()(const auto&... values) { (pack(values), ...); }
  std::string take() { return std::move(bytes_); }

 private:
  void pack(const Plain auto& value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void pack(const std::string& text) {
    pack(text.size());
    bytes_ += text;
  }
  void pack(const std::vector<std::string>& texts) {
    pack(texts.size());
    for (const std::string& text : texts) pack(text);
  }
  template <typename Value>
  void pack(const boost::unordered_flat_map<Fingerprint, Value>& map) {
    pack(map.size());
    for (const auto& [fingerprint, value] : map) (*this)(fingerprint, value);
  }

  std::string bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (unpack(values), ...); }

 private:
  std::string_view next(std::size_t size) {
    if (size > rest_.size()) throw std::out_of_range("a saved session memory is cut short");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  std::size_t count() {
    std::size_t number = 0;
    unpack(number);
    return number;
  }
  void unpack(Plain auto& value) { next(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value); }
  void unpack(std::string& text) { text = next(count()); }
  void unpack(std::vector<std::string>& texts) {
    texts.clear();
    for (std::size_t left = count(); left > 0; --left) unpack(texts.emplace_back());
  }
  template <typename Value>
  void unpack(boost::unordered_flat_map<Fingerprint, Value>& map) {
    map.clear();
    for (std::size_t left = count(); left > 0; --left) {
      Fingerprint fingerprint = 0;
      unpack(fingerprint);
      unpack(map[fingerprint]);
    }
  }

  std::string_view rest_;
};

template <typename Archive>
void pass_through(Recollection& memory, Archive& archive) {
  memory.intent.pass_through(archive);
  memory.evidence.pass_through(archive);
  memory.secrets.pass_through(archive);
  memory.bench.pass_through(archive);
}

}  // namespace

std::string SessionMemory::save() const {
  Packer packer;
  packer(saved_format);
  pass_through(*state_, packer);
  return packer.take();
}

bool SessionMemory::restore(std::string_view saved) {
  Unpacker unpacker(saved);
  std::uint32_t format = 0;
  unpacker(format);
  if (format == saved_format) pass_through(*state_, unpacker);
  return format == saved_format;
}

}  // namespace mcpgate::policy
