#include "policy/secrets/programs.hpp"

#include <optional>

#include "policy/auto/path_text.hpp"
#include "policy/secrets/names.hpp"

namespace mcpgate::policy::secrets {
namespace {

using enum ProgramSecret::Form;

constexpr auto program_rows = std::to_array<ProgramSecret>({
    {"mysql", "-p", attached},
    {"mariadb", "-p", attached},
    {"7z ", "-p", attached},
    {"7za", "-p", attached},
    {"rar ", "-p", attached},
    {"unrar ", "-p", attached},
    {"sshpass ", "-p"},
    {"login ", "-p", detached},
    {"mongo", "-p", detached},
    {"cqlsh ", "-p"},
    {"unlock-keychain ", "-p"},
    {"generic-password ", "-w"},
    {"internet-password ", "-w"},
    {"redis-cli ", "-a"},
    {"valkey-cli ", "-a"},
    {"sqlcmd ", "-P"},
    {"osql ", "-P"},
    {"bcp ", "-P"},
    {"ipmitool ", "-P"},
    {"mosquitto_", "-P"},
    {"zip ", "-P"},
    {"unzip ", "-P"},
    {"ssh-keygen ", "-P"},
    {"ssh-keygen ", "-N"},
    {"ldap", "-w"},
    {"snmp", "-c", detached},
    {"snmp", "-A", detached},
    {"snmp", "-X", detached},
    {"openssl ", "-k", detached},
    {"openssl ", "-passin -pass", detached, "pass:"},
    {"openssl ", "-passout", detached, "pass:"},
    {"secret set ", "-b --body --value", detached},
    {"put-parameter ", "--value", detached},
    {"curl ", "-u --user", either, ":"},
    {"curl ", "-U --proxy-user", either, ":"},
    {"http ", "-a", detached, ":"},
    {"lftp ", "-u", either, ","},
    {"smbclient ", "-U --user", either, "%"},
    {"rpcclient ", "-U --user", either, "%"},
    {"sqlplus ", "", first_operand, "/"},
    {"expdp ", "", first_operand, "/"},
    {"impdp ", "", first_operand, "/"},
    {"ConvertTo-SecureString ", "", first_operand},
    {"wpa_passphrase ", "", second_operand},
    {"add_user ", "", second_operand},
    {"change_password ", "", second_operand},
    {"net user ", "", second_operand},
    {"htpasswd ", "", last_in_batch},
    {"echo ", "", piped},
    {"printf ", "", piped},
});

constexpr auto stdin_readers = std::to_array<std::string_view>(
    {"sudo -S", "sudo -kS", "chpasswd", "-password-stdin", "passwd --stdin", "--with-token", "passphrase-fd 0",
     "secret set ", "secret put ", "secret create ", "kinit", "cryptsetup"});

constexpr std::size_t longest_statement = 2048;
constexpr Alphabet port_digits = digits.with(":");

// The words of one command, without their quotes.
class CommandWords {
 public:
  explicit CommandWords(std::string_view text) : rest_(text) {}

  std::optional<std::string_view> next() {
    static constexpr Alphabet plain = Alphabet(" \t\r\n;|&<>`\"'\\").complement();
    while (rest_.starts_with("\\\n") || (!rest_.empty() && blanks(rest_.front())))
      rest_.remove_prefix(rest_.front() == '\\' ? 2 : 1);
    std::size_t end = plain.run(rest_).size();
    // A quote may open anywhere, as in -p'a b', and has a backslash in a command that is itself quoted.
    while (end < rest_.size() && std::string_view("\"'\\").contains(rest_[end])) {
      const std::string_view quote = rest_.substr(end, rest_.substr(end).starts_with("\\\"") ? 2 : 1);
      const std::size_t close = quote == "\\" ? end + 1 : rest_.find(quote, end + quote.size());
      if (close >= rest_.size() || rest_.substr(end).starts_with("\\n") ||
          rest_.substr(end, close - end + 1).contains('\n'))
        break;
      end = close + quote.size();
      end += plain.run(rest_.substr(end)).size();
    }
    if (end == 0) return {};
    const std::string_view word = rest_.substr(0, end);
    rest_.remove_prefix(end);
    return word;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// The scan comes back to each mention of the program, so reading past only a few of them keeps it linear.
std::string_view statement_in(std::string_view text, std::string_view program) {
  text = text.substr(0, longest_statement);
  std::size_t mention = 0;
  for (int count = 0; count < 4 && mention != std::string_view::npos; ++count)
    mention = text.find(program, mention + 1);
  return text.substr(0, mention);
}

std::string_view without_quotes(std::string_view word) {
  for (const std::string_view quote : {"\\\"", "\"", "'"}) {
    if (word.size() >= 2 * quote.size() && word.starts_with(quote) && word.ends_with(quote))
      return word.substr(quote.size(), word.size() - (2 * quote.size()));
  }
  return word;
}

std::string_view value_of_flag(const ProgramSecret& row, CommandWords& words) {
  while (const auto word = words.next()) {
    if (!word->starts_with('-')) continue;
    if (text::listed(row.flags, *word)) {
      const std::string_view value = row.form == attached ? "" : words.next().value_or("");
      const bool is_port = *word == "-p" && port_digits.covers(value) && (value.size() <= 5 || value.contains(':'));
      return is_port || value.starts_with('-') ? "" : value;
    }
    if (row.form != detached && word->starts_with(row.flags.substr(0, 2))) return word->substr(2);
  }
  return {};
}

std::string_view operand_of(const ProgramSecret& row, CommandWords& words) {
  constexpr int most_words = 12;
  std::string_view operand;
  int operands = 0;
  bool in_batch = false;
  for (int count = 0; count < most_words; ++count) {
    const std::string_view word = words.next().value_or("");
    if (word.empty()) break;
    if (word.starts_with('-') || (row.form != piped && row.form != last_in_batch && word.starts_with('/'))) {
      in_batch = in_batch || word.contains('b');
      continue;
    }
    operand = word;
    ++operands;
    if (row.form == first_operand || (row.form == second_operand && operands == 2)) return operand;
  }
  if (row.form == last_in_batch) return in_batch && operands > 1 ? operand : "";
  if (row.form != piped || !words.rest().starts_with('|')) return {};
  const std::string_view reader =
      words.rest().substr(1, std::min<std::size_t>(words.rest().find_first_of("|;&\n", 1), 256));
  return std::ranges::any_of(stdin_readers, [&](std::string_view one) { return reader.contains(one); }) ? operand : "";
}

}  // namespace

std::span<const ProgramSecret> program_secrets() { return program_rows; }

Span match_program(const ProgramSecret& row, std::string_view text, std::size_t at) {
  if (!starts_a_word(text, at)) return {};
  std::string_view rest = text.substr(at + row.program.size());
  // "mysql" stands for mysqldump too.
  if (!row.program.ends_with(' ')) rest.remove_prefix(dotted.run(rest.substr(0, 24)).size());
  if (!row.program.ends_with(' ') && !rest.starts_with(' ')) return {};
  CommandWords words(statement_in(rest, row.program));
  std::string_view value = without_quotes(row.flags.empty() ? operand_of(row, words) : value_of_flag(row, words));
  if (!row.lead.empty()) {
    const std::size_t lead = value.find(row.lead);
    value = lead == std::string_view::npos ? "" : without_quotes(value.substr(lead + row.lead.size()));
    if (row.lead == "/") value = value.substr(0, value.rfind('@'));
  }
  // Prose has operands too: "add_user takes a name".
  const bool is_prose =
      row.flags.empty() && row.lead.empty() && row.form != piped && small_letters.covers(value) && value.size() < 8;
  return is_prose || is_placeholder(value) || is_computed(value) ? Span{} : span_of(value, text);
}

}  // namespace mcpgate::policy::secrets
