#include "policy/auto/shell/invocation.hpp"

#include "policy/auto/path_text.hpp"

namespace mcpgate::policy::shell {
namespace {

bool takes_rest(Role role) { return role == Role::command || role == Role::script_words || role == Role::module; }

const Operands& any_number_of(Role role) {
  static const Operands names{{Role::name}, 0};
  static const Operands unknowns{{Role::unknown}, 0};
  return role == Role::name ? names : unknowns;
}

class InvocationReader {
 public:
  InvocationReader(const Program& program, std::string_view name, Words arguments)
      : rest_(arguments), has_subcommands_(!program.subcommands.empty() || program.has(Trait::verb_decides)) {
    result_.name = name;
    enter(program);
  }

  Invocation read() {
    const auto all = rest_;
    if (result_.has(Trait::dashless_options) && !rest_.empty() && !rest_[0].text.starts_with('-')) {
      const auto& cluster = take();
      check_certain(cluster);
      read_cluster(cluster, cluster.text, false);
    }
    while (!rest_.empty()) read_word();
    if (asks_for_help(all)) return {.name = std::move(result_.name), .hazard = &hazard_named("shell_read")};
    assign_roles();
    result_.hazard = raised_ != nullptr && (lowered_ || raised_->risk >= base_->risk) ? raised_ : base_;
    if (!unsure_ && (result_.has(Trait::dry_run) || (lowered_ && raised_ == nullptr)))
      result_.hazard = &hazard_named("shell_read");
    result_.rehearsal = result_.rehearsal || result_.has(Trait::dry_run);
    return std::move(result_);
  }

 private:
  const Word& take() {
    const auto& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void enter(const Program& program) {
    program_ = &program;
    lowered_ = false;
    if (!rows_.empty() && !rows_.back()->traits.has(Trait::options_shared)) rows_.pop_back();
    const auto* row = program.row;
    base_ = row != nullptr ? row->hazard : &hazard_named("unknown_program");
    const bool only_groups =
        !program.subcommands.empty() && base_->risk == Risk::harmless && !program.has(Trait::verb_decides);
    roles_ = &any_number_of(only_groups ? Role::unknown : Role::name);
    const bool in_repository = result_.has(Trait::uses_repository);
    result_.traits = row != nullptr ? row->traits : Traits{};
    if (in_repository) result_.traits.add(Trait::uses_repository);
    if (row == nullptr) return;
    if (!row->operands.roles.empty()) roles_ = &row->operands;
    result_.act = row->act;
    result_.object = row->object;
    rows_.push_back(row);
  }

  [[nodiscard]] bool is_help(std::string_view option) const {
    return option == "--help" || (has_subcommands_ && (option == "-h" || option == "-help") && find(option) == nullptr);
  }

  [[nodiscard]] bool asks_for_help(Words all) const {
    if (all.empty() || !result_.rest.empty() || !result_.uncertain.empty()) return false;
    const auto& last = all.back().text;
    if (result_.has(Trait::verb_second) && last == "help") return option_count_ == 0;
    if (all.size() == 1)
      return option_count_ == 1 && (is_help(last) || last == "--version" || result_.has(Trait::prints_version));
    if (option_count_ != 1 || !is_help(last) || options_ended_ || base_->id == "unknown_program") return false;
    // After the name of a script or a command, the option is that one's.
    const auto passes_on = [](const Word* word) { return text::listed("run exec ssh shell", word->text); };
    return result_.has(Trait::verb_decides) ? std::ranges::none_of(operands_, passes_on) : operands_.empty();
  }

  template <typename Visit>
  void each_option(const Visit& visit) const {
    for (const auto* row : rows_) {
      for (const auto& option : row->options) visit(option);
    }
  }

  void check_certain(const Word& word) {
    if (word.found) unsure_ = true;
    if (word.known) return;
    bool risky =
        result_.has(Trait::verb_decides) || result_.has(Trait::uses_network) || result_.has(Trait::all_options_listed);
    each_option([&](const Option& option) { risky = risky || (option.risky() && word.may_be_option()); });
    // Once split, a part of it may land where a path is expected.
    const auto matters = [](Role role) { return !Roles{Role::name, Role::text, Role::listed_path}.has(role); };
    if (risky || (word.splits && std::ranges::any_of(roles_->roles, matters))) result_.uncertain = word.text;
    unsure_ = true;
  }

  void read_word() {
    const auto& word = rest_.front();
    const std::string_view written = word.text;
    // An unlisted option may have taken the `--` as its value.
    const bool after_unlisted = std::exchange(after_unlisted_, false);
    const bool every_process = written == "-1" && option_count_ > 0 && result_.name == "kill";
    if (options_ended_ || written.size() < 2 || written[0] != '-' || every_process) return read_operand();
    check_certain(take());
    if (written == "--") {
      options_ended_ = !after_unlisted;
      const auto* before = roles_;
      apply_named("--", nullptr);
      // It gives roles only to the operands that follow it.
      if (roles_ != before) after_dashes_ = {std::exchange(roles_, before), operands_.size()};
      return;
    }
    ++option_count_;

    result_.rehearsal = result_.rehearsal || is_help(written) || written == "--dry-run";
    const auto remaining = rest_.size();
    if (written[1] == '-' || result_.has(Trait::single_dash)) {
      read_long(word);
    } else {
      read_cluster(word, written.substr(1), true);
    }
    if (after_unlisted_) result_.sure_operands = std::min(result_.sure_operands, operands_.size());
    // ... or this option, and then what was taken for a value here is an option.
    const bool took_option = rest_.size() < remaining && std::prev(rest_.data())->text.starts_with('-');
    if (after_unlisted && took_option && std::prev(rest_.data())->text.size() > 1) result_.unlisted = written;
  }

  void read_operand() {
    const auto& word = rest_.front();
    if (operands_.empty() && !program_->subcommands.empty()) {
      if (!word.known || word.found) result_.uncertain = word.text;
      if (const auto sub = program_->subcommands.find(word.text); sub != program_->subcommands.end()) {
        if (!first_unlisted_.empty()) result_.unlisted = first_unlisted_;
        result_.name.append(" ").append(take().text);
        return enter(sub->second);
      }
    }
    if (const auto role = roles_->at(operands_.size(), npos); takes_rest(role)) {
      apply_named("", &word);
      return take_rest(role);
    }
    take();
    check_certain(word);

    if (const auto equals = word.text.find('='); equals != npos) {
      const auto value = word.with_text(word.text.substr(equals + 1));
      if (word.text[0] != '-' && apply_named(word.text.substr(0, equals + 1), &value)) return;
    }

    apply_named("", &word);
    operands_.push_back(&word);
    options_ended_ = options_ended_ || result_.has(Trait::options_first);
  }

  void take_rest(Role role) {
    if (unsure_ && result_.uncertain.empty()) result_.unlisted = first_unlisted_.empty() ? "*" : first_unlisted_;
    result_.rest_role = role;
    result_.rest = std::exchange(rest_, rest_.last(0));
  }

  [[nodiscard]] const Option* find(std::string_view name) const {
    const Option* found = nullptr;
    each_option([&](const Option& option) {
      if (std::ranges::find(option.names, name) != option.names.end() &&
          (found == nullptr || found->role == Role::none))
        found = &option;
    });
    return found;
  }

  void note_unlisted(std::string_view name) {
    unsure_ = after_unlisted_ = true;
    if (first_unlisted_.empty()) first_unlisted_ = name;
    if (result_.has(Trait::all_options_listed)) result_.unlisted = name;
  }

  void read_long(const Word& word) {
    std::string_view written = word.text;
    if (result_.has(Trait::single_dash) && written.starts_with("--")) written.remove_prefix(1);
    const auto equals = written.find('=');
    const auto name = written.substr(0, equals);
    const auto attached = equals == npos ? std::nullopt : std::optional(written.substr(equals + 1));
    if (const auto* option = find(name)) return use(*option, name, word, attached);

    const auto first_unlisted = first_unlisted_;
    note_unlisted(name);
    if (attached) {
      after_unlisted_ = false;
      first_unlisted_ = first_unlisted;
      if (std::ranges::count(roles_->roles, Role::read_path) > 0)
        result_.uses.push_back({Role::read_path, word.with_text(*attached)});
    }
    // Most programs take any unambiguous start of a long option.
    std::string_view whole;
    each_option([&](const Option& option) {
      for (const auto candidate : option.names) {
        const bool matters = option.risky() || option.role == Role::read_path || option.traits.has(Trait::recursive);
        if (matters && name.starts_with("--") && candidate.starts_with(name)) whole = candidate;
      }
    });
    if (!whole.empty()) use(*find(whole), whole, word, attached);
  }

  void read_cluster(const Word& word, std::string_view letters, bool dashed) {
    if (const auto* whole = letters.size() > 1 ? find(word.text) : nullptr)
      return use(*whole, word.text, word, std::nullopt);
    for (std::size_t i = 0; i < letters.size(); ++i) {
      const std::string name{'-', letters[i]};
      const auto* option = find(name);
      if (option == nullptr) {
        if (std::isdigit(letters[i] & 0xFF) == 0) note_unlisted(name);
      } else if (option->role != Role::none && dashed && i + 1 < letters.size()) {
        return use(*option, name, word, letters.substr(i + 1));
      } else {
        use(*option, name, word, std::nullopt);
      }
    }
  }

  void use(const Option& option, std::string_view name, const Word& word, std::optional<std::string_view> attached) {
    if (takes_rest(option.role) && !attached) {
      apply_named(name, nullptr);
      return take_rest(option.role);
    }
    if (attached) {
      // `--dry-run=false` is no dry run.
      if (option.role == Role::none || takes_rest(option.role)) unsure_ = true;
      if (takes_rest(option.role)) result_.unlisted = name;
      const auto value = word.with_text(*attached);
      apply_named(name, &value);
    } else if (option.role != Role::none && !option.attached_only && !rest_.empty()) {
      const auto& value = take();
      if (value.splits) check_certain(value);
      if (option.role == Role::two_texts && !rest_.empty()) check_certain(take());
      apply_named(name, &value);
    } else {
      const Word usual{.text = option.role == Role::placeholder ? "{}" : ""};
      apply_named(name, option.role == Role::placeholder ? &usual : nullptr);
    }
  }

  bool apply_named(std::string_view name, const Word* value) {
    bool any = false;
    each_option([&](const Option& option) {
      if (std::ranges::find(option.names, name) == option.names.end()) return;
      if (value != nullptr && option.role != Role::none && !any) result_.uses.push_back({option.role, *value});
      any = true;
      apply(option, value);
    });
    return any;
  }

  void apply(const Option& option, const Word* value) {
    if (option.first_only && !operands_.empty()) return;
    if (!option.globs.empty()) {
      if (value != nullptr && (!value->known || value->found)) result_.uncertain = value->text;
      const auto matches = [&](auto glob) { return value != nullptr && text::glob_matches(glob, value->text); };
      if (std::ranges::any_of(option.globs, matches) == option.negated) return;
    }
    result_.traits.add(option.traits);
    if (option.role == Role::unknown && value == nullptr) result_.unlisted = option.names.front();
    if (!option.operands.roles.empty()) roles_ = &option.operands;
    if (!option.prints.empty()) result_.prints = option.prints;
    result_.forms.add(option.forms);
    if (option.hazard != nullptr) change_hazard(option, value);
  }

  void change_hazard(const Option& option, const Word* value) {
    const auto risk = option.hazard->risk;
    lowered_ = lowered_ || risk == Risk::harmless;
    unsure_ = unsure_ || risk == Risk::unknown;
    if (risk == Risk::harmless || (raised_ != nullptr && risk < raised_->risk)) return;
    raised_ = option.hazard;
    if (risk < Risk::severe) return;
    const auto spelled = std::ranges::find_if(option.names, [](auto name) { return name.starts_with("--"); });
    result_.trigger = value != nullptr ? value->text : spelled == option.names.end() ? option.names.front() : *spelled;
  }

  void assign_roles() {
    const std::size_t replaced =
        result_.has(Trait::replaces_operand) && roles_->roles.size() > 1 && roles_->repeated != 0 ? 1 : 0;
    // BSD's `sed -i ''` has an empty suffix there.
    if (result_.has(Trait::in_place) && !operands_.empty() && operands_[0]->text.empty())
      operands_.erase(operands_.begin());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const auto& word = *operands_[i];
      const auto role = i < after_dashes_.first ? roles_->at(i + replaced, operands_.size() + replaced)
                                                : after_dashes_.roles->at(i - after_dashes_.first, npos);
      result_.uses.push_back({role, word, true});
      // Several files may come of it, and the second may be one that is written.
      if ((word.glob || word.found) && role == Role::read_path && !roles_->repeats()) result_.uncertain = word.text;
    }
  }

  Words rest_;
  bool has_subcommands_;
  Invocation result_;
  const Program* program_ = nullptr;
  std::vector<const Row*> rows_;
  const Operands* roles_ = nullptr;
  struct {
    const Operands* roles = nullptr;
    std::size_t first = npos;
  } after_dashes_;
  std::vector<const Word*> operands_;
  const Hazard* base_ = nullptr;
  const Hazard* raised_ = nullptr;
  std::string first_unlisted_;  // of those that may take the next word as their value
  int option_count_ = 0;
  bool lowered_ = false;
  bool unsure_ = false;
  bool after_unlisted_ = false;
  bool options_ended_ = false;
};

}  // namespace

Invocation read_invocation(const Program& program, std::string_view name, Words arguments) {
  return InvocationReader(program, name, arguments).read();
}

}  // namespace mcpgate::policy::shell
