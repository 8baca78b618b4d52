#include "policy/auto/shell/program.hpp"

#include "policy/auto/path_text.hpp"
#include "policy/auto/shell/file_work.hpp"
#include "policy/auto/shell/languages.hpp"
#include "policy/auto/shell/report.hpp"
#include "policy/auto/shell/script.hpp"
#include "policy/auto/url.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::listed;

bool is_remote_path(std::string_view path) { return path.substr(0, path.find('/')).contains(':'); }

// `date +%s` prints a number, but `date +.env` prints what it is told to.
bool keeps_output_tame(const Invocation& call, const Word& word) {
  const std::string_view argument = word.text;
  if (!word.known || word.found) return false;
  if (call.name.contains(' '))
    return argument == "--short" || (!argument.starts_with('-') && argument.find_first_of("$[.") == npos);
  if (!argument.starts_with('+')) return argument.size() == 2 && argument[0] == '-';
  for (std::size_t i = 1; i < argument.size(); ++i) {
    if (argument[i - 1] != '%' && !std::string_view(i == 1 ? "%" : "%-_:T").contains(argument[i])) return false;
  }
  return true;
}

// Applies one invocation: what it reads and runs first, then what it writes with the result.
class ProgramRun {
 public:
  ProgramRun(Context& context, Invocation call, Words arguments, const Data& input)
      : context_(context),
        call_(std::move(call)),
        arguments_(arguments),
        input_(input),
        output_{.taint = input.taint} {}

  Data run() {
    if (!call_.uses_any({Role::folder})) return run_here();
    // Whether it changes to that folder or only works in it, both are judged.
    const auto before = context_.folders;
    for (const auto& [role, word, operand] : call_.uses) {
      if (role != Role::folder) continue;
      const auto others = context_.folders;
      context_.change_folder(word);
      if (!context_.place.cwd.empty() || others != std::vector<std::string>{""}) context_.add_folders(others);
    }
    auto output = run_here();
    context_.folders = before;
    return output;
  }

 private:
  Data run_here() {
    const Words arguments = arguments_;
    if (call_.has(Trait::verb_decides)) {
      const auto& verb = hazard_of_verb(context_.lists(), call_);
      if (verb.risk >= call_.hazard->risk) call_.hazard = &verb;
    }
    if (call_.has(Trait::defaults_to_folder) && std::ranges::none_of(call_.uses, [](const Use& use) {
          return use.operand && (use.role == Role::read_path || use.role == Role::listed_path);
        })) {
      call_.uses.push_back({call_.has(Trait::recursive) ? Role::read_path : Role::listed_path, {.text = "."}, true});
    }
    for (const auto& use : call_.uses) {
      if (use.role != Role::credential) output_.taint |= use.word.taint;
      // Text from the network could be any option or path.
      if (use.word.taint.remote && !use.word.known) call_.uncertain = use.word.text;
      consume(use);
    }
    // With a command to run, `env` prints nothing.
    if (call_.rest_role != Role::none && call_.name == "env" && call_.hazard->id == "secret_read")
      call_.hazard = &hazard_named("shell_read");
    run_input();
    transmit();
    if (call_.rest_role != Role::none) {
      const auto taint = output_.taint;
      // `fd -x` feeds its command what it finds.
      output_ = run_wrapped(context_, call_, call_.has(Trait::defaults_to_folder) ? Data{.items = names()} : input_);
      if (!call_.has(Trait::passes_lines)) output_ = {.taint = output_.taint};
      output_.taint |= taint;
    }
    const bool patches = call_.has(Trait::applies_patch) && call_.hazard->risk == Risk::contained;
    if (patches && !apply_contained_patch(context_, input_, output_.taint)) raise("shell_change");
    report();
    note_fetching();
    for (const auto& use : call_.uses) produce(use);
    if (call_.has(Trait::unpacks) && output_.taint.remote && call_.hazard->risk != Risk::harmless) {
      for (const auto& word : arguments) context_.note_unpacked(word.text);
    }
    describe_output(arguments);
    return std::move(output_);
  }

  [[nodiscard]] bool deep() const { return call_.has(Trait::recursive); }

  void read(const Word& path, bool recursive) {
    if (path.text == "-") return;
    output_.taint |= context_.touch(path, Effect::read, recursive).taint;
    uploads_ = true;
  }

  // `@file`, `name=@file`, `name@file` and `name=<file`.
  void read_payload(const Word& payload) {
    const auto at = payload.text.find_first_of("@<");
    if (at == npos || payload.text.find_first_of("{\" ") < at) return;
    read(payload.with_text(payload.text.substr(at + 1, payload.text.find(';', at) - at - 1)), false);
  }

  void raise(std::string_view id) {
    if (const Hazard& hazard = hazard_named(id); hazard.risk > call_.hazard->risk) call_.hazard = &hazard;
  }

  [[nodiscard]] Words after(const Word& operand) const {
    const auto found = std::ranges::find(arguments_, operand.text, &Word::text);
    return found == arguments_.end() ? Words() : Words(found + 1, arguments_.end());
  }

  // With no task of that name, `pnpm` and `yarn` run a program.
  void run_task(const Word& task) {
    if (!call_.has(Trait::runs_scripts) || context_.programs.find(task.text) == nullptr) return;
    std::vector<Word> words{task};
    std::ranges::copy(after(task), std::back_inserter(words));
    output_.taint |= run_program(context_, words, input_).taint;
  }

  void note_fetching() {
    const bool from_elsewhere = downloads_ || (call_.has(Trait::uses_network) && !only_loopback_);
    if (from_elsewhere || (call_.has(Trait::prints_outside_text) && call_.prints.empty()))
      context_.analysis.footprint.reads_outside = true;
    note_fetched_code(context_, call_, output_.taint);
  }

  void consume(const Use& use) {
    const auto& word = use.word;
    switch (use.role) {
      case Role::read_path: return read(word, deep());
      case Role::patch_path:
      case Role::move_path: return read(word, false);
      case Role::field:
        read_payload(word);
        if (!call_.has(Trait::fields_are_query) || word.text.contains("=@") || !word.known) raise("shell_publish");
        return;
      case Role::branch_or_path:
      case Role::revert_path: return loses_users_work(context_, use) ? raise("shell_delete") : void();
      case Role::task: return run_task(word);
      case Role::copy_source:
        downloads_ = downloads_ || is_remote_path(word.text);
        return is_remote_path(word.text) ? void() : read(word, deep());
      case Role::copy_destination: sends_ = is_remote_path(word.text); return;
      case Role::payload: return read_payload(word);
      case Role::url:
        only_loopback_ =
            !untrusted_ &&
            classify_host(
                url_host(word.text.contains("://") ? word.text : "http://" + word.text).value_or("a.example")) ==
                AddressKind::loopback;
        untrusted_ |= !context_.contact(word, call_.hazard->risk == Risk::harmless ? Effect::read : Effect::send);
        return;
      case Role::host:
        if (word.text.contains('.'))
          context_.analysis.targets.push_back({Target::Kind::url, word.text, Effect::read, word.known});
        return;
      case Role::code_path:
        // A database's script changes the database, wherever the file lies.
        if (call_.has(Trait::runs_input_as_sql) || call_.has(Trait::code_is_not_read)) raise("other_code");
        if (const auto code = run_file(context_, call_.name, word, input_, use.operand ? after(word) : Words()))
          judge_inline(context_, call_.name, *code);
        return;
      case Role::script: output_.taint |= run_shell_code(context_, call_.name, word, {}, input_).taint; return;
      case Role::sql: return judge_sql(context_, call_.name, Data::of(word));
      case Role::sed: output_.taint |= judge_sed(context_, word); return;
      case Role::awk: output_.taint |= judge_awk(context_, word, input_.taint); return;
      case Role::jq: output_.taint |= judge_jq(context_, word); return;
      case Role::code: return judge_inline(context_, call_.name, {.taint = output_.taint, .text = certain_text(word)});
      case Role::new_setting: return raise(call_.has(Trait::settings_are_local) ? "local_change" : "shell_change");
      case Role::unknown: call_.unlisted = word.text.empty() ? "''" : word.text; return;
      default: return;
    }
  }

  void run_input() {
    const bool has_program = call_.rest_role != Role::none ||
                             call_.uses_any({Role::code_path, Role::code, Role::sql, Role::script}) ||
                             call_.has(Trait::replaces_operand);
    if (call_.has(Trait::runs_input) && !has_program) judge_inline(context_, call_.name, input_);
    if (call_.has(Trait::runs_input_as_sql) && (!has_program || !input_.empty()))
      judge_sql(context_, call_.name, input_);
  }

  void transmit() {
    const bool networked = call_.has(Trait::uses_network);
    // An archiver may have put a secret into any file.
    const bool suspect = context_.seen.secret && (uploads_ || !input_.empty());
    const bool leaves = sends_ || (networked && (untrusted_ || !call_.uses_any({Role::url})));
    if (leaves && (output_.taint.secret || suspect)) context_.report("secret_sent", call_.name);
    if (networked && !input_.empty() && call_.hazard->risk == Risk::harmless)
      call_.hazard = &hazard_named("shell_send");
    if (networked || downloads_) output_.taint.remote = context_.seen.remote = true;
    if (input_.text && !input_.empty() && !call_.has(Trait::passes_lines) && !call_.uses_any({Role::write_path}))
      output_.taint.reworked = true;
    if (call_.has(Trait::decodes)) output_.taint.decoded = true;
    if (call_.hazard->id == "secret_read") output_.taint.secret = true;
  }

  void report() {
    if (call_.rehearsal && call_.hazard->risk >= Risk::severe) call_.hazard = &hazard_named("unknown_program");
    if (call_.hazard->id == "shell_change" && output_.taint.secret) context_.seen.secret = true;
    report_invocation(context_, call_, arguments_, input_, sends_);
    if (!call_.unlisted.empty()) context_.report(hazard_named("unknown_option"), call_.name, {call_.unlisted});
    if (!call_.uncertain.empty()) context_.report("runtime_value", call_.uncertain);
    using enum Role;
    constexpr Roles changed{write_path, delete_path, access_path, move_path, mode_path, new_folder, touch_path};
    if (call_.has(Trait::changes_files) && !call_.uses_any(changed)) context_.report("shell_change", call_.name);
  }

  // `cp keys/authorized_keys ~/.ssh` writes a file that neither path names.
  void write_into(const Word& folder) {
    auto& findings = context_.analysis.findings;
    for (const auto& use : call_.uses) {
      if (use.role != Role::read_path && use.role != Role::move_path && use.role != Role::copy_source) continue;
      if (!context_.spend(folder.text.size())) return;
      const auto first = std::ssize(findings);
      const auto targets = context_.analysis.targets.size();
      context_.write(folder.with_text(folder.text + "/" + std::string(text::base_name(use.word.text))), output_);
      const auto plain = [](const Finding& finding) {
        return listed("file_write workspace_edit scratch_edit system_file", finding.id);
      };
      findings.erase(std::remove_if(findings.begin() + first, findings.end(), plain), findings.end());
      if (std::ssize(findings) == first) context_.analysis.targets.resize(targets);
    }
  }

  void write(const Word& path) {
    if (path.text == "-" && !call_.has(Trait::changes_files)) return;
    // `cp a b` may as well write into a folder b, and `mv` brings along what the session did not make.
    const bool into =
        call_.has(Trait::into_folder) &&
        !text::base_name(path.text).substr(std::min<std::size_t>(1, text::base_name(path.text).size())).contains('.');
    for (const Use& use : call_.uses) {
      if (use.role == Role::move_path) note_moved(context_, use.word, path);
    }
    if (call_.hazard->effects.any_of(Effect::execute) && !output_.taint.remote)
      return context_.write(path, {}, Writing::output);
    context_.write(path, output_, into || call_.has(Trait::appends) ? Writing::part : Writing::whole);
    if (call_.has(Trait::into_folder) && !path.text.starts_with("/dev/")) write_into(path);
  }

  void produce(const Use& use) {
    const auto& word = use.word;
    switch (use.role) {
      case Role::write_path: return write(word);
      case Role::copy_destination:
        if (!sends_ && call_.has(Trait::changes_files)) context_.touch(word, Effect::remove, true);
        return sends_ ? void() : write(word);
      case Role::read_path: return call_.has(Trait::in_place) && use.operand ? context_.write(word, output_) : void();
      case Role::move_path: context_.touch(word, Effect::write, true); return;
      case Role::delete_path: context_.touch(word, Effect::remove, deep()); return;
      case Role::mode_path: context_.touch(word, deep() ? Effect::grant : Effect::write, deep()); return;
      case Role::touch_path: return context_.write(word, Data::nothing(), Writing::maybe_file);
      case Role::new_folder:
        return context_.write(
            word, Data::nothing(),
            call_.name != "mkdir" || call_.has(Trait::folder_may_exist) ? Writing::maybe_folder : Writing::new_folder);
      case Role::access_path: context_.touch(word, Effect::grant, deep()); return;
      case Role::url:
        if (call_.has(Trait::saves_download) && !call_.has(Trait::alters_output)) {
          const auto name = text::base_name(std::string_view(word.text).substr(0, word.text.find_first_of("?#")));
          context_.write(word.with_text(name.empty() ? "index.html" : text::percent_decode(name)), output_);
        }
        return;
      default: return;
    }
  }

  void describe_output(Words arguments) {
    if (call_.rest_role != Role::none) return;
    if (!call_.prints.empty() && call_.hazard->risk == Risk::harmless) {
      output_.text = call_.prints;
      return;
    }
    if (call_.has(Trait::prints_word)) {
      output_.tame = std::ranges::all_of(arguments, [&](const Word& word) { return keeps_output_tame(call_, word); });
    }
    if (call_.has(Trait::alters_output)) return;
    // Picking lines out of a listing is a way to name a secret file.
    const bool seeks_secrets = !input_.items.empty() && std::ranges::any_of(call_.uses, [](const Use& use) {
      return text::any_glob_matches("*env* *key* *pem* *rsa* *id_* *secret* *cred* *token* *rc*", use.word.text);
    });
    if (call_.has(Trait::passes_lines) && !call_.uses_any({Role::read_path}) && !seeks_secrets)
      output_.items = context_.copy(input_).items;
    if (call_.name == "cat" && arguments.empty()) output_.text = context_.copy(input_).text;
    std::ranges::move(names(), std::back_inserter(output_.items));
  }

  // The files whose names it prints.
  [[nodiscard]] std::vector<Word> names() const {
    std::vector<Word> items;
    for (const auto& [role, word, operand] : call_.uses) {
      if (role != Role::listed_path && (role != Role::read_path || !call_.has(Trait::prints_names))) continue;
      auto& item = items.emplace_back(word.with_text(word.glob ? word.text : word.text + "/*"));
      item.found = item.glob = true;
      item.deep = deep();
    }
    return items;
  }

  Context& context_;
  Invocation call_;
  Words arguments_;
  const Data& input_;
  Data output_;
  bool uploads_ = false;
  bool sends_ = false;
  bool downloads_ = false;
  bool untrusted_ = false;
  bool only_loopback_ = false;
};

bool is_program_folder(const Context& context, std::string_view folder) {
  if (folder.find_first_of("/~") != 0 || folder.contains("..")) return false;
  const auto path = locate(folder, context.settings, context.place);
  const auto depth = std::ranges::count(path.path, '/');
  return !path.in_workspace && std::ranges::any_of(context.lists().program_folders.all(), [&](std::string_view glob) {
    return std::ranges::count(glob, '/') == depth && text::glob_matches(glob, path.path);
  });
}

Data run_unknown(Context& context, Words words, const Data& input) {
  Data output{.taint = input.taint};
  for (const auto& word : words) output.taint |= word.taint;
  output.taint |= context.file_content(words[0]).taint;
  const auto name = std::string_view(words[0].text);
  if (!name.contains('/')) context.report("unknown_program", name.empty() ? "''" : name);
  return output;
}

}  // namespace

Data run_program(Context& context, Words words, const Data& input) {
  const Descent descent(context, 2);
  if (!descent || !context.spend(words.size() * 8)) return {};
  const auto& first = words.front();
  if (!first.known || first.found) admit_code(context, first.text, {.taint = first.taint});
  const auto name = text::base_name(first.text);
  const auto folder = std::string_view(first.text).substr(0, first.text.size() - name.size());
  const bool installed = folder.empty() || is_program_folder(context, folder);
  const auto* program = context.programs.find(name);
  context.has_channels |= listed("mkfifo mknod coproc exec", name);
  if (!installed || (program == nullptr && context.files.contains(name))) {
    if (const auto code = run_file(context, "the shell", first, input, program == nullptr ? words.subspan(1) : Words()))
      admit_code(context, first.text, {.taint = code->taint});
  } else if (program == nullptr && !folder.empty()) {
    context.report("unknown_program", first.text);
  }
  if (program == nullptr) return run_unknown(context, words, input);
  const auto arguments = words.subspan(1);
  if (program->has(Trait::built_in)) {
    // Only the shell's own `cd` or `read` changes the shell.
    std::optional<Branch> separate;
    if (!folder.empty()) separate.emplace(context);
    return run_builtin(context, name, arguments, input);
  }
  return ProgramRun(context, read_invocation(*program, name, arguments), arguments, input).run();
}

}  // namespace mcpgate::policy::shell
