#include "transport/client/decompression.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

namespace mcpgate::transport {
namespace {

// Gives the body in bounded pieces, so that the reader's limit also binds a small reply that inflates to a huge one.
class InflatedResponse final : public Response {
 public:
  explicit InflatedResponse(std::unique_ptr<Response> compressed) : compressed_(std::move(compressed)) {
    constexpr int zlib_or_gzip_header = 32;
    if (::inflateInit2(&stream_, MAX_WBITS + zlib_or_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  InflatedResponse(const InflatedResponse&) = delete;
  InflatedResponse& operator=(const InflatedResponse&) = delete;
  ~InflatedResponse() override { ::inflateEnd(&stream_); }

  [[nodiscard]] int status() const override { return compressed_->status(); }
  [[nodiscard]] const ReceivedHeaders& headers() const override { return compressed_->headers(); }
  void release() override { compressed_->release(); }

  Task<std::expected<std::string_view, HttpError>> read_some() override {
    for (;;) {
      if (filled_) {
        // No read will suspend this coroutine, so other work gets its turn here.
        co_await sleep_for(Duration::zero());
      } else if (stream_.avail_in == 0) {
        const auto input = co_await compressed_->read_some();
        if (!input || input->empty()) co_return input;
        if (!is_readable()) co_return failure("the reply is compressed with something other than gzip or deflate");
        stream_.next_in = reinterpret_cast<const Bytef*>(input->data());
        stream_.avail_in = static_cast<uInt>(input->size());
      }
      stream_.next_out = reinterpret_cast<Bytef*>(piece_.data());
      stream_.avail_out = static_cast<uInt>(piece_.size());
      const int result = ::inflate(&stream_, Z_SYNC_FLUSH);
      if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        co_return failure("the reply's compression is damaged");
      // A stream of events may be one gzip member after another.
      if (result == Z_STREAM_END) ::inflateReset(&stream_);
      filled_ = stream_.avail_out == 0;
      if (const std::size_t size = piece_.size() - stream_.avail_out; size != 0)
        co_return std::string_view(piece_.data(), size);
    }
  }

  Task<std::expected<std::string, HttpError>> read_all(std::size_t limit) override {
    std::string body;
    while (body.size() <= limit) {
      const auto piece = co_await read_some();
      if (!piece) co_return std::unexpected(piece.error());
      if (piece->empty()) co_return body;
      body += *piece;
    }
    co_return failure("the reply is larger than the limit of " + std::to_string(limit) + " bytes");
  }

 private:
  static std::unexpected<HttpError> failure(std::string message) {
    return std::unexpected(HttpError{std::move(message), true});
  }
  [[nodiscard]] bool is_readable() const {
    return std::ranges::any_of(std::array{"gzip", "x-gzip", "deflate"}, [this](const char* coding) {
      return equal_ignoring_case(headers()["Content-Encoding"], coding);
    });
  }

  std::unique_ptr<Response> compressed_;
  z_stream stream_{};
  std::array<char, std::size_t{64} << 10U> piece_{};
  bool filled_ = false;  // the last piece was full, so zlib may hold more output
};

}  // namespace

std::unique_ptr<Response> decompressed(std::unique_ptr<Response> response) {
  const std::string_view coding = response->headers()["Content-Encoding"];
  // Some servers put their charset there, which browsers and the SDKs take for no coding.
  const bool compressed = std::ranges::any_of(std::array{"gzip", "deflate", "br", "zstd"}, [&](std::string_view name) {
    return coding.size() >= name.size() && equal_ignoring_case(coding.substr(coding.size() - name.size()), name);
  });
  if (!compressed) return response;
  return std::make_unique<InflatedResponse>(std::move(response));
}

}  // namespace mcpgate::transport
