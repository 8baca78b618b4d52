#include "proxy/store/postgres/session.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "proxy/store/postgres/libpq.hpp"
#include "transport/url.hpp"

namespace mcpgate::store::postgres {
namespace {

constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid bytea_array_type = 1001;
constexpr Oid bigint_array_type = 1016;
constexpr int binary_format = 1;
constexpr int look_for_switchover_ms = 1000;
// After an attempt to connect has failed, those who were queued behind it get the same answer at once.
constexpr auto connect_pause = std::chrono::milliseconds(100);

// Every query has one good plan, along an index. A prepared plan must be that one, also if it is made while the
// tables are still small. A setting of synchronous_commit that waits for a standby is kept.
constexpr std::string_view session_settings = R"(
SET default_transaction_isolation = 'read committed';
SET plan_cache_mode = force_generic_plan; SET jit = off; SET max_parallel_workers_per_gather = 0;
SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
SET idle_in_transaction_session_timeout = {0}; SET lock_timeout = {1}; SET statement_timeout = {2};
SET idle_session_timeout = 0;
SET tcp_user_timeout = {1}; SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 1;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') IN ('off', 'local'))";

void append_big_endian(std::string& out, std::uint64_t value, unsigned bytes) {
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

}  // namespace

Parameter::Parameter(std::int64_t number) : type_(bigint_type) {
  append_big_endian(own_, static_cast<std::uint64_t>(number), 8);
}

Parameter::Parameter(std::string_view bytes) : type_(bytea_type) {
  if (!bytes.empty()) viewed_ = bytes;
}

Parameter::Parameter(bool of_numbers, std::size_t size) : type_(of_numbers ? bigint_array_type : bytea_array_type) {
  // Dimensions, whether there are NULLs, the elements' type, their count and the first index.
  for (const std::size_t field : std::array<std::size_t, 5>{1, 0, of_numbers ? bigint_type : bytea_type, size, 1})
    append_big_endian(own_, field, 4);
}

void Parameter::add(const Parameter& element) {
  append_big_endian(own_, element.bytes().size(), 4);
  own_ += element.bytes();
}

Result::Result() : Result(nullptr) {}

Result::Result(pg_result* result) : handle_(result, LIBPQ(PQclear)) {}

int Result::size() const { return LIBPQ(PQntuples)(handle_.get()); }

std::int64_t Result::number(int row, int column) const {
  std::uint64_t value = 0;
  for (const char byte : bytes(row, column)) value = (value << 8U) | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

std::string_view Result::bytes(int row, int column) const {
  return {LIBPQ(PQgetvalue)(handle_.get(), row, column),
          static_cast<std::size_t>(LIBPQ(PQgetlength)(handle_.get(), row, column))};
}

std::vector<std::int64_t> Result::numbers() const {
  std::vector<std::int64_t> all(size());
  for (int row = 0; row < size(); ++row) all[row] = number(row, 0);
  return all;
}

Session::Session(std::shared_ptr<Address> address, const Timeouts& timeouts)
    : address_(std::move(address)), timeouts_(timeouts), handle_(nullptr, LIBPQ(PQfinish)) {
  // libpq's own message would quote the URL.
  if (!address_->is_well_formed())
    throw std::runtime_error("the URL is malformed or has an unknown parameter; percent-encode special characters");
}

void Session::close() noexcept {
  handle_.reset();
  prepared_.clear();
  expected_.clear();
}

void Session::fail(std::string_view reason) {
  // libpq gives a line for each host that it tried, and indents its hints.
  std::string message;
  for (const std::string_view line : transport::split(reason, '\n')) {
    if (!line.empty() && !line.starts_with('\t')) message.append(message.empty() ? "" : "; ").append(line);
  }
  close();
  throw std::runtime_error(message.empty() ? "the connection to the database was lost" : message);
}

void Session::require(int succeeded) {
  if (succeeded == 0) fail(LIBPQ(PQerrorMessage)(handle_.get()));
}

bool Session::open() {
  // A server speaks to an idle client only to say goodbye.
  pollfd socket{.fd = LIBPQ(PQsocket)(handle_.get()), .events = POLLIN};
  if (handle_ && switchovers_ == address_->switchovers() && ::poll(&socket, 1, 0) == 0) return false;
  close();
  if (transport::Clock::now() < next_attempt_) throw std::runtime_error(refusal_);
  try {
    connect();
  } catch (const std::runtime_error& failure) {
    refusal_ = failure.what();
    next_attempt_ = transport::Clock::now() + connect_pause;
    throw;
  }
  return true;
}

bool Session::log_in() {
  const std::string unanswered = std::to_string(2 * timeouts_.patience.count());
  std::vector<const char*> keys{"fallback_application_name", "connect_timeout", "keepalives_idle",
                                "keepalives_interval", "tcp_user_timeout"};
  std::vector<const char*> values{"mcpgate", "3", "5", "1", unanswered.c_str()};
  const Address::Parameters parameters = address_->parameters();
  for (const auto& [key, value] : parameters) {
    keys.push_back(key);
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);
  handle_.reset(LIBPQ(PQconnectdbParams)(keys.data(), values.data(), 1));
  return LIBPQ(PQstatus)(handle_.get()) == CONNECTION_OK;
}

void Session::connect() {
  const std::int64_t patience = timeouts_.patience.count();
  if (!log_in() && !(address_->refresh() && log_in())) fail(LIBPQ(PQerrorMessage)(handle_.get()));
  // Not the address: one name may have several, which all lead to one server.
  address_->note_server(fmt::format("{}:{}", LIBPQ(PQhost)(handle_.get()), LIBPQ(PQport)(handle_.get())));
  switchovers_ = address_->switchovers();
  LIBPQ(PQsetNoticeProcessor)(handle_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  if (LIBPQ(PQsetnonblocking)(handle_.get(), 1) != 0) fail(LIBPQ(PQerrorMessage)(handle_.get()));

  const std::string settings =
      fmt::format(session_settings, timeouts_.idle_in_transaction.count(), 2 * patience, 3 * patience);
  require(LIBPQ(PQsendQuery)(handle_.get(), settings.c_str()));
  while (pg_result* const result = next_result()) LIBPQ(PQclear)(result);
  require(LIBPQ(PQenterPipelineMode)(handle_.get()));
}

pg_result* Session::next_result() {
  while (LIBPQ(PQisBusy)(handle_.get()) != 0) {
    const int unsent = LIBPQ(PQflush)(handle_.get());
    if (unsent < 0) fail(LIBPQ(PQerrorMessage)(handle_.get()));
    // Flushing reads too.
    if (LIBPQ(PQisBusy)(handle_.get()) == 0) break;
    pollfd socket{.fd = LIBPQ(PQsocket)(handle_.get()),
                  .events = static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    if (::poll(&socket, 1, static_cast<int>(4 * timeouts_.patience.count())) == 0) fail("the database does not answer");
    require(LIBPQ(PQconsumeInput)(handle_.get()));
  }
  pg_result* const result = LIBPQ(PQgetResult)(handle_.get());
  if (result == nullptr || LIBPQ(PQresultStatus)(result) != PGRES_FATAL_ERROR) return result;
  const Result owner(result);
  // Without the details, which may quote a row.
  const char* const primary = LIBPQ(PQresultErrorField)(result, PG_DIAG_MESSAGE_PRIMARY);
  fail(primary != nullptr ? primary : LIBPQ(PQresultErrorMessage)(result));
}

Session::Later Session::send(std::string_view sql, std::initializer_list<Parameter> parameters) {
  if (!handle_) fail("");
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const Parameter& parameter : parameters) {
    if (!std::in_range<int>(parameter.bytes().size())) fail("a value is too large for the database");
    types.push_back(parameter.type());
    values.push_back(parameter.bytes().data());
    sizes.push_back(static_cast<int>(parameter.bytes().size()));
  }
  const int count = static_cast<int>(parameters.size());
  auto statement = prepared_.find(sql);
  if (statement == prepared_.end()) {
    statement = prepared_.emplace(sql, "s" + std::to_string(prepared_.size())).first;
    require(
        LIBPQ(PQsendPrepare)(handle_.get(), statement->second.c_str(), statement->first.c_str(), count, types.data()));
    expected_.push_back(std::make_shared<Result>());
  }
  const std::vector<int> formats(parameters.size(), binary_format);
  require(LIBPQ(PQsendQueryPrepared)(handle_.get(), statement->second.c_str(), count, values.data(), sizes.data(),
                                     formats.data(), binary_format));
  return expected_.emplace_back(std::make_shared<Result>());
}

void Session::finish() {
  if (!handle_) fail("");
  require(LIBPQ(PQpipelineSync)(handle_.get()));
  // Each statement gives one result and then none. The sync gives the last.
  for (const std::shared_ptr<Result>& result : std::exchange(expected_, {})) {
    pg_result* const next = next_result();
    if (next == nullptr) fail("");
    *result = Result(next);
    LIBPQ(PQclear)(next_result());
  }
  pg_result* const last = next_result();
  const Result owner(last);
  if (LIBPQ(PQresultStatus)(last) != PGRES_PIPELINE_SYNC) fail("");
}

Session::Later Session::query(std::string_view sql, std::initializer_list<Parameter> parameters) {
  Later result = send(sql, parameters);
  finish();
  return result;
}

std::vector<std::string> Session::notifications(int stop) {
  for (std::vector<std::string> payloads;;) {
    while (PGnotify* const notification = LIBPQ(PQnotifies)(handle_.get())) {
      payloads.emplace_back(notification->extra);
      LIBPQ(PQfreemem)(notification);
    }
    if (!payloads.empty()) return payloads;
    std::array watched{pollfd{.fd = LIBPQ(PQsocket)(handle_.get()), .events = POLLIN},
                       pollfd{.fd = stop, .events = POLLIN}};
    ::poll(watched.data(), watched.size(), look_for_switchover_ms);
    if (watched[1].revents != 0 || switchovers_ != address_->switchovers()) return {};
    require(LIBPQ(PQconsumeInput)(handle_.get()));
  }
}

}  // namespace mcpgate::store::postgres
