#include "policy/secrets/formats.hpp"

#include "mcp/base64.hpp"
#include "policy/secrets/names.hpp"

namespace mcpgate::policy::secrets {
namespace {

using enum TokenFormat::Proof;

constexpr Alphabet capitals_and_digits = capitals.with("0123456789");
constexpr Alphabet url_path = base64url.with("/");
constexpr Alphabet any_base64 = base64.with("-_");
constexpr Alphabet bearer_alphabet = any_base64.with(".~%|:");

constexpr auto formats = std::to_array<TokenFormat>({
    {"mcpgate_key", "mcpg_", &base64url, 16},
    {"github_token", "ghp_", &alphanumerics, 20},
    {"github_token", "gho_", &alphanumerics, 30},
    {"github_token", "ghu_", &alphanumerics, 30},
    {"github_token", "ghs_", &alphanumerics, 30},
    {"github_token", "ghr_", &alphanumerics, 30},
    {"github_token", "github_pat_", &identifier, 30},
    {"gitlab_token", "glpat-", &dotted, 20},
    {"gitlab_token", "glptt-", &dotted, 20},
    {"gitlab_token", "gldt-", &dotted, 20},
    {"gitlab_token", "glrt-", &dotted, 20},
    {"gitlab_token", "glcbt-", &dotted, 20},
    {"gitlab_token", "gloas-", &dotted, 20},
    {"aws_access_key", "AKIA", &capitals_and_digits, 16, starts_word},
    {"aws_access_key", "ASIA", &capitals_and_digits, 16, whole_word},
    {"aws_access_key", "ABIA", &capitals_and_digits, 16, whole_word},
    {"aws_bedrock_key", "ABSK", &base64, 100, starts_word},
    {"google_api_key", "AIza", &base64url, 30, starts_word},
    {"google_token", "ya29.", &dotted, 20},
    {"google_client_secret", "GOCSPX-", &base64url, 20},
    {"google_token", "1//0", &base64url, 40, random},
    {"slack_token", "xoxb-", &base64url, 16},
    {"slack_token", "xoxp-", &base64url, 16},
    {"slack_token", "xoxa-", &base64url, 16},
    {"slack_token", "xoxc-", &base64url, 16},
    {"slack_token", "xoxe-", &base64url, 16},
    {"slack_token", "xoxr-", &base64url, 16},
    {"slack_token", "xoxs-", &base64url, 16},
    {"slack_token", "xoxd-", &bearer_alphabet, 16},
    {"slack_token", "xapp-1-", &base64url, 16},
    {"slack_webhook", "hooks.slack.com/services/", &url_path, 24},
    {"slack_webhook", "hooks.slack.com/triggers/", &url_path, 24},
    {"discord_webhook", "discord.com/api/webhooks/", &url_path, 40},
    {"stripe_key", "sk_live_", &alphanumerics, 16},
    {"stripe_key", "sk_test_", &alphanumerics, 16, starts_word},
    {"stripe_key", "rk_live_", &alphanumerics, 16, starts_word},
    {"stripe_key", "rk_test_", &alphanumerics, 16, starts_word},
    {"webhook_secret", "whsec_", &base64, 24},
    {"anthropic_key", "sk-ant-", &base64url, 20, starts_word},
    {"openrouter_key", "sk-or-v1-", &alphanumerics, 32},
    {"openai_key", "sk-proj-", &base64url, 20, starts_word},
    {"openai_key", "sk-svcacct-", &base64url, 20},
    {"openai_key", "sk-admin-", &base64url, 40, starts_word},
    {"openai_key", "sk-", &alphanumerics, 32, starts_word},
    {"openai_key", "sk-", &base64url, 20, random},
    {"groq_key", "gsk_", &alphanumerics, 40},
    {"xai_key", "xai-", &alphanumerics, 40},
    {"perplexity_key", "pplx-", &alphanumerics, 40},
    {"replicate_token", "r8_", &alphanumerics, 37, starts_word},
    {"huggingface_token", "hf_", &alphanumerics, 30, starts_word},
    {"langsmith_key", "lsv2_", &identifier, 32},
    {"npm_token", "npm_", &alphanumerics, 30},
    {"pypi_token", "pypi-AgE", &base64url, 20},
    {"pypi_token", "pypi-", &base64url, 50, random},
    {"rubygems_key", "rubygems_", &hex_digits, 48},
    {"docker_token", "dckr_pat_", &base64url, 20},
    {"sendgrid_key", "SG.", &dotted, 50, random},
    {"shopify_token", "shpat_", &hex_digits, 32},
    {"shopify_token", "shpss_", &hex_digits, 32},
    {"shopify_token", "shpca_", &hex_digits, 32},
    {"square_token", "sq0atp-", &base64url, 22},
    {"square_token", "sq0csp-", &base64url, 40},
    {"digitalocean_token", "dop_v1_", &hex_digits, 64},
    {"digitalocean_token", "doo_v1_", &hex_digits, 64},
    {"databricks_token", "dapi", &hex_digits, 32, whole_word},
    {"vault_token", "hvs.", &base64url, 24, starts_word},
    {"vault_token", "hvb.", &base64url, 24, starts_word},
    {"doppler_token", "dp.pt.", &alphanumerics, 40},
    {"doppler_token", "dp.st.", &dotted, 40},
    {"notion_token", "ntn_", &alphanumerics, 40},
    {"notion_token", "secret_", &alphanumerics, 43, whole_word},
    {"linear_key", "lin_api_", &alphanumerics, 32},
    {"atlassian_token", "ATATT3", &any_base64, 40},
    {"figma_token", "figd_", &base64url, 32},
    {"supabase_key", "sbp_", &hex_digits, 40},
    {"supabase_key", "sb_secret_", &base64url, 20, starts_word},
    {"planetscale_token", "pscale_", &dotted, 36, random},
    {"netlify_token", "nfp_", &alphanumerics, 36},
    {"grafana_token", "glsa_", &identifier, 32},
    {"grafana_token", "glc_", &base64, 32, random},
    {"sentry_token", "sntrys_", &any_base64, 40},
    {"sentry_token", "sntryu_", &hex_digits, 40},
    {"postman_key", "PMAK-", &base64url, 40},
    {"pulumi_token", "pul-", &hex_digits, 40},
    {"tailscale_key", "tskey-", &base64url, 24, random},
    {"newrelic_key", "NRAK-", &capitals_and_digits, 27},
    {"private_key", "AGE-SECRET-KEY-1", &capitals_and_digits, 50},
    // "-----BEGIN" in base64 is shared with certificates, so these go on to the key's label.
    {"private_key", "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS", &base64, 40},
    {"private_key", "LS0tLS1CRUdJTiBSU0EgUFJJVkFURS", &base64, 40},
    {"private_key", "LS0tLS1CRUdJTiBFQyBQUklWQVRFIE", &base64, 40},
    {"private_key", "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSV", &base64, 40},
});

constexpr std::size_t window = 128;

bool looks_random(std::string_view text) {
  return alphanumerics.has_run(text, 14) && digits.occurs_in(text) && letters.occurs_in(text);
}

std::string_view without_full_stop(std::string_view text) { return text.substr(0, text.find_last_not_of(".:") + 1); }

// What follows the scheme at `at`.
std::string_view scheme_value(std::string_view text, std::size_t at, std::string_view scheme) {
  if (!starts_a_word(text, at)) return {};
  const std::string_view rest = text.substr(at + scheme.size());
  const std::size_t gap = rest.starts_with("%20") ? 3 : blanks.run(rest).size();
  return gap == 0 ? std::string_view() : rest.substr(gap);
}

bool decodes_to_user_and_password(std::string_view encoded) {
  std::size_t bits = 0;
  unsigned count = 0;
  bool colon = false;
  for (const char c : encoded.substr(0, encoded.find('='))) {
    bits = (bits << 6U) | static_cast<std::size_t>(mcp::base64_digit(c));
    count += 6;
    if (count < 8) continue;
    count -= 8;
    const std::size_t byte = (bits >> count) & 0xFFU;
    if (byte < ' ' || (byte > '~' && !colon)) return false;
    colon = colon || byte == ':';
  }
  return colon;
}

Span password_of(std::string_view user_and_password, std::string_view text) {
  const std::size_t colon = user_and_password.find(':');
  if (colon == std::string_view::npos) return {};
  const std::string_view password = user_and_password.substr(colon + 1);
  return is_placeholder(password) ? Span{} : span_of(password, text);
}

// People paste passwords into URLs unescaped. `user` stands between the "://" at `at` and a colon.
Span password_with_slash(std::string_view text, std::size_t at, std::string_view user) {
  static constexpr Alphabet unbroken = Alphabet("\\\"'<> \t\r\n@:").complement();
  const std::string_view rest = text.substr(at + 3 + user.size() + 1);
  const std::string_view password = unbroken.run(rest.substr(0, window));
  const std::string_view host = rest.substr(password.size());
  if (!host.starts_with('@') || host.starts_with("@sha256") || user.size() == 1 || user.starts_with('[')) return {};
  // In host:8080/a@b and host:${PORT}/a@b the colon starts a port.
  const std::string_view first = password.substr(0, password.find_first_of("/?"));
  const bool is_port = (!first.empty() && first.size() <= 5 && digits.covers(first)) || same_word(first, "port") ||
                       first.find_first_of("${%") == 0;
  return is_port ? Span{} : span_of(password, text);
}

}  // namespace

std::span<const TokenFormat> token_formats() { return formats; }

Span match_token(const TokenFormat& format, std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at + format.prefix.size());
  // Most near misses end before they are long enough.
  if (rest.size() < format.min_size || !(*format.alphabet)(rest[format.min_size - 1])) return {};
  if (format.proof != none && !starts_a_word(text, at)) return {};
  const std::string_view sample = format.alphabet->run(rest.substr(0, window));
  if (sample.size() < format.min_size || (format.proof == random && !looks_random(sample))) return {};
  if (format.proof == whole_word && base64.run(rest.substr(0, window)).size() != format.min_size) return {};
  return {at, format.prefix.size() + without_full_stop(format.alphabet->run(rest)).size()};
}

Span match_jwt(std::string_view text, std::size_t at) {
  // The header ends at the next place that could start a token, so that no byte is read twice in vain.
  std::size_t end = at + 3;
  const auto restarts = [&] {
    return text[end] == 'e' && text.substr(end).starts_with("eyJ") && starts_a_word(text, end);
  };
  if (!starts_a_word(text, at)) return {};
  while (end < text.size() && base64url(text[end]) && !restarts()) ++end;
  if (end - at < 10 || !text.substr(end).starts_with('.')) return {};
  const std::string_view rest = dotted.run(text.substr(end + 1, window));
  if (!rest.contains('.') && (rest.size() < 20 || !rest.starts_with("ey"))) return {};
  return {at, without_full_stop(dotted.run(text.substr(at))).size()};
}

Span match_private_key(std::string_view text, std::size_t at) {
  constexpr std::string_view dashes = "-----";
  static constexpr Alphabet label_alphabet = capitals_and_digits.with(" ");
  static constexpr Alphabet spacing{" \t\r\n"};
  static constexpr Alphabet body_alphabet = base64.with("\r\n\\");
  const std::string_view label = label_alphabet.run(text.substr(at, 64));
  if (!label.contains("PRIVATE KEY") || !text.substr(at + label.size()).starts_with(dashes)) return {};
  const std::size_t start = text.substr(0, at).ends_with(dashes) ? at - dashes.size() : at;
  const std::size_t body_start = at + label.size() + dashes.size();
  const std::string_view body = text.substr(body_start);
  const std::size_t gap = body.starts_with("\\n") ? 2 : spacing.run(body).size();
  // Code that merely names the header has no key after it.
  if (base64.run(body.substr(gap, 1)).empty() && !base64.has_run(body.substr(0, 2 * window), 40)) return {};
  const std::size_t next = body.find(dashes);
  if (next != std::string_view::npos && body.substr(next).starts_with("-----END ")) {
    const std::string_view end_label = label_alphabet.run(body.substr(next + dashes.size(), 64));
    const std::size_t end = body_start + next + dashes.size() + end_label.size();
    return {start, end - start + (text.substr(end).starts_with(dashes) ? dashes.size() : 0)};
  }
  // The key was cut short. It reaches as far as long runs of base64 follow each other.
  std::size_t end = gap + body_alphabet.run(body.substr(gap)).size();
  for (std::size_t probe = end; probe < body.size() && probe - end < window;) {
    const std::size_t size = body_alphabet.run(body.substr(probe)).size();
    if (size >= 40) end = probe + size;
    probe += size + 1;
  }
  return {start, body_start + end - start};
}

Span match_bearer(std::string_view text, std::size_t at) {
  static constexpr Alphabet prose = letters.with("-/.:_");
  const std::string_view rest = scheme_value(text, at, "bearer");
  const std::string_view sample = without_full_stop(bearer_alphabet.run(rest.substr(0, window)));
  if (sample.size() < 8 || is_placeholder(sample) || (prose.covers(sample) && !letters.has_run(sample, 20))) return {};
  return span_of(without_full_stop(bearer_alphabet.run(rest)), text);
}

Span match_basic(std::string_view text, std::size_t at) {
  const std::string_view rest = scheme_value(text, at, "basic");
  const std::string_view encoded = base64.run(rest);
  return encoded.size() >= 8 && decodes_to_user_and_password(encoded) ? span_of(encoded, text) : Span{};
}

Span match_url_password(std::string_view text, std::size_t at) {
  static constexpr Alphabet authority_alphabet = Alphabet("/\\\"<> \t\r\n").complement();
  static constexpr Alphabet after_host{"?#,;')|"};
  const std::string_view authority = authority_alphabet.run(text.substr(at + 3));
  const std::size_t sign = authority.rfind('@');
  const std::size_t colon = authority.find(':');
  if (colon == std::string_view::npos || after_host.occurs_in(authority.substr(0, colon))) return {};
  if (sign == std::string_view::npos) return password_with_slash(text, at, authority.substr(0, colon));
  if (colon > sign) return {};
  // In "host:8080?to=a@b" the colon starts a port.
  const std::size_t port_size = digits.run(authority.substr(colon + 1)).size();
  if (port_size > 0 && port_size <= 5 && after_host(authority[colon + 1 + port_size])) return {};
  return password_of(authority.substr(0, sign), text);
}

Span match_signature(std::string_view text, std::size_t at) {
  static constexpr Alphabet encoded = any_base64.with("%");
  const std::string_view value = encoded.run(text.substr(text.find('=', at) + 1));
  return value.size() >= 20 ? span_of(value, text) : Span{};
}

Span match_telegram(std::string_view text, std::size_t at) {
  constexpr std::size_t id_size = 8;
  if (at < id_size || !digits.covers(text.substr(at - id_size, id_size))) return {};
  const std::string_view token = base64url.run(text.substr(at + 1, window));
  return token.size() == 34 || token.size() == 35 ? span_of(token, text) : Span{};
}

}  // namespace mcpgate::policy::secrets
