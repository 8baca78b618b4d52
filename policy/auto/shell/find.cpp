#include "policy/auto/path_text.hpp"
#include "policy/auto/path_zone.hpp"
#include "policy/auto/shell/program.hpp"

namespace mcpgate::policy::shell {
namespace {

using text::listed;

constexpr std::string_view name_tests = "-name -iname -path -ipath -wholename -iwholename";
constexpr std::string_view tests_with_value =
    "-mtime -atime -ctime -Btime -mmin -amin -cmin -Bmin -size -perm -user -group -uid -gid -newer -anewer -cnewer "
    "-mnewer -links -inum -samefile -fstype -regex -iregex -lname -ilname -used -context -flags -xattrname";
constexpr std::string_view tests_alone = "-empty -nouser -nogroup -executable -readable -writable -false -acl -xattr";
constexpr std::string_view settings_with_value = "-type -xtype -maxdepth -mindepth -regextype -D -printf";
constexpr std::string_view settings_alone =
    "-print -print0 -ls -prune -quit -true -depth -d -xdev -mount -follow -noleaf -daystart -warn -nowarn -a -and ( ) "
    "! -not -ignore_readdir_race -noignore_readdir_race -help --help -version --version";

class Search {
 public:
  Search(Context& context, Words arguments) : context_(context), rest_(arguments) {}

  Data run() {
    while (!rest_.empty() && listed("-H -L -P -E -X -x -s -d -O0 -O1 -O2 -O3 --", rest_[0].text)) take();
    while (!rest_.empty() && !rest_[0].text.starts_with('-') && !listed("( !", rest_[0].text)) roots_.push_back(take());
    if (roots_.empty()) roots_.push_back({.text = "."});
    for (const auto& root : roots_) {
      if (root.may_be_option()) context_.report("runtime_value", root.text);
    }
    while (!rest_.empty()) read_primary();
    if (prints_names_) output_.items = matches();
    return output_;
  }

 private:
  Word take() {
    if (rest_.empty()) return {};
    rest_ = rest_.subspan(1);
    const auto& word = *std::prev(rest_.data());
    if (word.splits) context_.report("runtime_value", word.text);
    output_.taint |= word.taint;
    return word;
  }

  // Globs that stand for the files which the tests so far let through.
  std::vector<Word> matches() {
    std::vector<Word> items;
    for (const auto& root : roots_) {
      if (!context_.spend((names_.size() + 1) * (root.text.size() + 64))) break;
      const bool sweeping = !filtered_ || locate(root.text, context_.settings, context_.place).vital;
      const auto add = [&](const std::string& below, bool known) {
        items.push_back({root.text + below, root.taint, root.known && known, false, true, true, sweeping, nullptr});
      };
      for (const auto& name : names_) add("/**/" + name.text, name.known);
      if (names_.empty() || open_) add("/*", true);
    }
    return items;
  }

  void read_name(bool negated) {
    auto name = take();
    const bool pruned = !rest_.empty() && rest_[0].text == "-prune";
    if (negated || pruned || name.text == "*") return;
    filtered_ = true;
    names_.push_back(std::move(name));
  }

  void read_command() {
    const auto ends = [](const Word& before, const Word& word) {
      return word.text == ";" || (word.text == "+" && before.text == "{}");
    };
    const auto last = std::ranges::adjacent_find(rest_, ends);
    const Words command(rest_.begin(), last == rest_.end() ? last : last + 1);
    rest_ = rest_.subspan(std::min(command.size() + 1, rest_.size()));
    if (command.empty()) return context_.report("unknown_option", "find");
    // A word that turns out to be `;` would end the command early.
    for (const auto& word : command) {
      if (!word.known) context_.report("runtime_value", word.text);
    }
    const Branch separate(context_);
    for (const auto& item : matches()) output_.taint |= run_with_item(context_, command, "{}", item).taint;
    prints_names_ = false;
  }

  void read_primary() {
    const auto word = take();
    const std::string_view primary = word.text;
    const bool negated = std::exchange(after_not_, primary == "!" || primary == "-not");
    if (listed(name_tests, primary)) return read_name(negated);
    if (listed("-exec -execdir -ok -okdir", primary)) {
      if (primary.ends_with("dir")) context_.add_folders({roots_[0].text + "/**"});
      return read_command();
    }
    if (primary == "-delete") {
      for (const auto& item : matches()) context_.touch(item, Effect::remove);
    } else if (listed("-fprint -fprint0 -fprintf -fls", primary)) {
      context_.write(take(), output_);
      if (primary == "-fprintf") take();
    } else if (listed("-o -or ,", primary)) {
      open_ = open_ || rest_.empty() || !listed(name_tests, rest_[0].text) || names_.empty();
    } else if (listed(tests_with_value, primary) || primary.starts_with("-newer")) {
      filtered_ = true;
      if (const auto value = take(); primary.ends_with("regex")) names_.push_back(value.with_text("*" + value.text));
      open_ = open_ || primary.ends_with("regex");
    } else if (listed(settings_with_value, primary)) {
      prints_names_ = prints_names_ && primary != "-printf";
      take();
    } else if (listed(tests_alone, primary)) {
      filtered_ = true;
    } else if (primary == "(" && negated) {
      open_ = true;
    } else if (!listed(settings_alone, primary)) {
      context_.report(hazard_named("unknown_option"), "find", {word.text});
    }
  }

  Context& context_;
  Words rest_;
  std::vector<Word> roots_;
  std::vector<Word> names_;
  Data output_;
  bool filtered_ = false;
  bool open_ = false;  // files with other names may match too
  bool after_not_ = false;
  bool prints_names_ = true;
};

}  // namespace

Data run_find(Context& context, Words arguments) { return Search(context, arguments).run(); }

}  // namespace mcpgate::policy::shell
