#include "mcp/schema/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <re2/re2.h>

#include <array>

#include "mcp/regex_cost.hpp"
#include "mcp/schema/pattern_syntax.hpp"

namespace mcpgate::schema {
namespace {

// Compiling takes RE2 time that grows with the square of the length.
constexpr std::size_t max_source_size = std::size_t{32} << 10U;
constexpr std::int64_t re2_max_count = 1000;
constexpr std::int64_t pcre2_max_count = 65535;
constexpr std::uint32_t backtracking_kibibytes = 128 * 1024;

template <typename Resource>
using Owned = std::unique_ptr<Resource, void (*)(Resource*)>;

// PCRE2's own match limit starts afresh at each position and does not count a repeat's scan, so it allows
// quadratic time. A callout before each item counts all of it.
struct Meter {
  mcp::WorkBudget& budget;
  std::int64_t step_cost;
  std::int64_t position = 0;

  static int charge(pcre2_callout_block* block, void* data) {
    Meter& meter = *static_cast<Meter*>(data);
    const auto now = static_cast<std::int64_t>(block->current_position);
    meter.budget.charge(meter.step_cost + (std::abs(now - meter.position) / 8));
    meter.position = now;
    return meter.budget.exhausted() ? PCRE2_ERROR_CALLOUT : 0;
  }
};

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

std::expected<Owned<pcre2_code>, std::string> compile_backtracking(std::string_view text) {
  const Owned<pcre2_compile_context> context(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  pcre2_set_parens_nest_limit(context.get(), 600);
  // The start optimisations of PCRE2 10.42 miss matches that begin with a lookahead.
  constexpr std::uint32_t options =
      PCRE2_UTF | PCRE2_MATCH_UNSET_BACKREF | PCRE2_AUTO_CALLOUT | PCRE2_NO_START_OPTIMIZE;
  int error = 0;
  PCRE2_SIZE offset = 0;
  Owned<pcre2_code> code(pcre2_compile(bytes_of(text), text.size(), options, &error, &offset, context.get()),
                         pcre2_code_free);
  if (code) return code;
  std::array<PCRE2_UCHAR, 160> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return std::unexpected(reinterpret_cast<const char*>(message.data()));
}

}  // namespace

struct Pattern::Engine {
  std::string source;
  std::optional<RE2> linear;
  Owned<pcre2_code> backtracking{nullptr, pcre2_code_free};
  Translation translation;
  mcp::RegexCost linear_cost;

  std::optional<bool> backtrack(std::string_view text, mcp::WorkBudget& budget) const;
};

std::expected<Pattern, std::string> Pattern::compile(std::string_view source) {
  if (source.size() > max_source_size) return std::unexpected("it is longer than 32 KiB");
  const auto engine = std::make_shared<Engine>();
  engine->source = source;
  Pattern pattern;
  pattern.engine_ = engine;
  if (const auto linear = translate_pattern(source, re2_max_count); linear && !linear->needs_backtracking) {
    RE2::Options options(RE2::Quiet);
    options.set_never_capture(true);
    if (!engine->linear.emplace(linear->text, options).ok()) engine->linear.reset();
    engine->linear_cost = mcp::RegexCost(source);
    if (engine->linear && engine->linear_cost.always_fast()) return pattern;
  }
  auto translation = translate_pattern(source, pcre2_max_count);
  auto code = translation ? compile_backtracking(translation->text) : std::unexpected(translation.error());
  if (!code && !engine->linear) return std::unexpected(code.error());
  if (code) {
    engine->translation = std::move(*translation);
    engine->backtracking = std::move(*code);
  }
  return pattern;
}

std::optional<bool> Pattern::search(std::string_view text, mcp::WorkBudget& budget) const {
  if (!engine_->linear) return engine_->backtrack(text, budget);
  // RE2 is paid for in advance, at its worst. Where that is dear, the metered engine mostly needs far less.
  const std::int64_t most_steps = engine_->linear_cost.most_steps(text.size());
  if (engine_->backtracking && most_steps > budget.left() / 16) {
    const std::int64_t spare = budget.left() - most_steps;
    const std::int64_t granted = spare < 0 ? budget.left() : std::min(most_steps, spare);
    auto trial = mcp::WorkBudget::of_steps(granted);
    const std::optional<bool> found = engine_->backtrack(text, trial);
    budget.charge(granted - std::max<std::int64_t>(trial.left(), 0));
    if (found) return found;
  }
  if (!budget.charge(most_steps)) return std::nullopt;
  return engine_->linear->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::optional<bool> Pattern::Engine::backtrack(std::string_view text, mcp::WorkBudget& budget) const {
  const std::int64_t size = std::ssize(text);
  // A counted repeat or a backreference that fails has scanned without moving.
  const std::int64_t unseen =
      (std::min(translation.largest_minimum, size) / 64) + (translation.has_backreference ? size / 4096 : 0);
  if (!budget.charge(16 + (size / 16))) return std::nullopt;
  Meter meter{budget, 2 + unseen};
  const Owned<pcre2_match_context> context(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  const Owned<pcre2_match_data> data(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  pcre2_set_callout(context.get(), Meter::charge, &meter);
  pcre2_set_match_limit(context.get(), UINT32_MAX);
  pcre2_set_heap_limit(context.get(), backtracking_kibibytes);
  const int outcome = pcre2_match(backtracking.get(), bytes_of(text), text.size(), 0, 0, data.get(), context.get());
  if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH) return std::nullopt;
  return outcome >= 0;
}

std::string_view Pattern::source() const { return engine_->source; }

std::int64_t Pattern::size() const {
  return engine_->linear ? engine_->linear->ProgramSize() : std::ssize(engine_->translation.text);
}

}  // namespace mcpgate::schema
