#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/store/postgres/address.hpp"
#include "transport/loop.hpp"

struct pg_conn;
struct pg_result;

// libpq with ownership, pipelining and deadlines, and with failures as exceptions that never hold the password.
namespace mcpgate::store::postgres {

// A bigint, a bytea, or an array of either. Bytes that are given as a view must outlive it.
class Parameter {
 public:
  Parameter(std::int64_t number);                                              // NOLINT(google-explicit-constructor)
  Parameter(std::string_view bytes);                                           // NOLINT(google-explicit-constructor)
  Parameter(const std::string& bytes) : Parameter(std::string_view(bytes)) {}  // NOLINT(google-explicit-constructor)

  template <typename Range, typename Projection = std::identity>
  static Parameter array(const Range& range, Projection projection = {}) {
    using Element = std::invoke_result_t<Projection, decltype(*std::begin(range))>;
    Parameter array(std::is_convertible_v<Element, std::int64_t>, std::size(range));
    for (const auto& each : range) array.add(std::invoke(projection, each));
    return array;
  }

  [[nodiscard]] unsigned type() const { return type_; }
  [[nodiscard]] std::string_view bytes() const { return own_.empty() ? viewed_ : own_; }

 private:
  Parameter(bool of_numbers, std::size_t size);
  void add(const Parameter& element);

  unsigned type_;
  std::string own_;
  std::string_view viewed_ = "";  // NOLINT(readability-redundant-string-init): a null pointer would be NULL
};

class Result {
 public:
  Result();
  explicit Result(pg_result* result);

  [[nodiscard]] int size() const;
  // Of a bigint. NULL is 0.
  [[nodiscard]] std::int64_t number(int row, int column) const;
  // NULL is empty.
  [[nodiscard]] std::string_view bytes(int row, int column) const;
  [[nodiscard]] bool flag(int row, int column) const { return bytes(row, column) == "\1"; }
  // The first column.
  [[nodiscard]] std::vector<std::int64_t> numbers() const;

 private:
  std::unique_ptr<pg_result, void (*)(pg_result*)> handle_;
};

struct Timeouts {
  // The waits for a lock, a statement and an answer are multiples of it, each longer than what it may wait for.
  std::chrono::milliseconds patience;
  std::chrono::milliseconds idle_in_transaction;
};

// One connection. Any failure closes it, which also rolls its transaction back.
class Session {
 public:
  // Holds the result after the next finish().
  using Later = std::shared_ptr<const Result>;

  // Throws if the URL cannot be parsed. Does not connect.
  Session(std::shared_ptr<Address> address, const Timeouts& timeouts);

  // Between transactions: connects, unless the connection is still good. True if it is new.
  bool open();
  void close() noexcept;

  // Queues a statement, which is prepared when it is first seen.
  Later send(std::string_view sql, std::initializer_list<Parameter> parameters = {});
  // One round trip for all that is queued.
  void finish();
  Later query(std::string_view sql, std::initializer_list<Parameter> parameters = {});

  // The payloads of the next notifications. Nothing once the descriptor `stop` is readable, or after a switchover.
  std::vector<std::string> notifications(int stop);

 private:
  bool log_in();
  void connect();
  [[noreturn]] void fail(std::string_view reason);
  void require(int succeeded);
  pg_result* next_result();

  std::shared_ptr<Address> address_;
  std::uint64_t switchovers_ = 0;  // when it connected
  Timeouts timeouts_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::map<std::string, std::string, std::less<>> prepared_;  // names by SQL
  std::vector<std::shared_ptr<Result>> expected_;
  std::string refusal_;  // of the last attempt to connect
  transport::Clock::time_point next_attempt_;
};

}  // namespace mcpgate::store::postgres
