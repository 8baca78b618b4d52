// growth_bench [NAME]: gives each parser repeated and nested shapes of 10 kB, 100 kB and 1 MB, and fails if the
// time or memory that it takes grows much faster than that. Texts are only parsed and classified.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <tuple>
#include <vector>

#include "mcp/json/number.hpp"
#include "mcp/json/writer.hpp"
#include "mcp/message.hpp"
#include "mcp/param_headers.hpp"
#include "mcp/schema/pattern.hpp"
#include "mcp/schema/validator.hpp"
#include "mcp/translate.hpp"
#include "mcp/wording.hpp"
#include "policy/auto/judge.hpp"
#include "policy/auto/path.hpp"
#include "policy/auto/shell/shell.hpp"
#include "policy/auto/sql/sql.hpp"
#include "policy/auto/url.hpp"
#include "policy/secrets/scanner.hpp"
#include "proxy/config/load.hpp"
#include "proxy/hosts/server_list.hpp"
#include "proxy/oauth/challenge.hpp"
#include "proxy/upstream/skim.hpp"
#include "support/scratch_home.hpp"
#include "transport/http_parser.hpp"
#include "transport/lines.hpp"
#include "transport/sse.hpp"
#include "transport/url.hpp"

namespace {

using namespace mcpgate;
using Text = const std::string&;

test::ScratchHome home;

void read_json(Text text) {
  upstream::skim(text, text);
  const auto document = json::Document::parse(text);
  if (!document) return;
  const json::Value root = document->root();
  std::ignore = mcp::read_message(*document, root);
  json::equal(root, json::Document::trusted(json::canonical(root)).root());
  mcp::same_apart_from_wording(root, root);
  mcp::legacy_tool(root);
}

void read_stream(Text text) {
  constexpr std::size_t piece = 16;
  transport::SseParser events(text.size());
  transport::LineSplitter lines(text.size() / 2, {}, [](const auto&) {});
  const auto parser = transport::HttpParser::for_responses();
  transport::MessageHead head;
  bool in_body = false;
  std::string_view pending = std::string_view(text).substr(0, 0);
  for (std::size_t at = 0; at + piece <= text.size(); at += piece) {
    events.feed(text.substr(at, piece));
    lines.feed(text.substr(at, piece));
    pending = {pending.data(), pending.size() + piece};
    using enum transport::HttpParser::Result;
    const auto result = in_body ? parser->read_body(pending, nullptr) : parser->read_head(pending, head, false);
    in_body = in_body != (result == complete);
    if (result > needs_more && text.starts_with("HTTP")) return;
  }
}

// The schema is its own instance, unless it has an "example".
void read_schema(Text text) {
  const json::Document document = json::Document::trusted(text);
  const json::Value instance = document["example"] ? document["example"] : document.root();
  for (const auto& header : mcp::param_headers(document.root()).value_or(std::vector<mcp::ParamHeader>()))
    mcp::param_value(header, instance);
  if (const auto validator = schema::Validator::compile(document.root(), {.tool_arguments = true}))
    (void)(*validator)->validate(instance);
}

void read_pattern(Text text) { std::ignore = schema::Pattern::compile(text); }
void read_config(Text text) { std::ignore = config::load({.file = home.write("gateway.json", text)}); }
void read_import(Text text) {
  const hosts::Settings file = hosts::Settings::parse("host.json", text).value();
  hosts::ServerList list(hosts::Values::into_variables(file.text()), "auto");
  for (const hosts::Entry& entry : entries_in(file, hosts::host_for_file(file.path(), file.root()))) {
    [[maybe_unused]] const auto added = list.add(entry);
  }
}

void read_shell(Text text) {
  policy::Analysis analysis;
  policy::analyse_shell(text, {.workspace = {"/w"}}, {.local = true, .cwd = "/w"}, analysis);
}

void read_call(Text text) {
  const auto tool =
      json::Document::trusted(R"({"name":"run_command","inputSchema":{"properties":{"cwd":{},"command":{}}}})");
  policy::analyse_call(*policy::profile_tool(tool.root()), json::Document::trusted(text).root(), {}, {.local = true});
}

void read_sql(Text text) {
  policy::Analysis analysis;
  policy::analyse_sql(text, analysis);
}

void read_url(Text text) {
  policy::Analysis analysis;
  policy::analyse_url(text, policy::Effect::read, {}, analysis);
  policy::analyse_path(text, policy::Effect::write, true, {}, {.local = true, .cwd = "/w"}, analysis);
  transport::same_origin_target("https://a.example/b", text);
  transport::parse_query(text);
  oauth::parse_challenge(text);
}

void read_secrets(Text text) {
  const policy::SecretScanner scanner({"aaaaaaaaaaaaaaab"});
  const auto document = json::Document::parse(text);
  document ? (void)scanner.mask_json(document->root()) : (void)scanner.mask(text);
}

struct Parser {
  std::string_view name;
  void (*read)(Text);
  // What stands between « and » is repeated, and № counts the repeats.
  std::vector<std::string_view> shapes;
};

const std::vector<Parser> parsers = {
    {"json",
     read_json,
     {R"({«"k№":1,»"a":1})", "[«0,»0]", "«[»«]»", R"(["«\\»"])", R"(["«\"»"])", "[«1».5e«1»]",
      R"({"outputSchema":{"anyOf":[«{"$ref":"#"},»{}]}})"}},
    {"stream",
     read_stream,
     {"«data:a\n»\n", "«\r»", "id:«a»", "HTTP/1.1 200 OK\r\n«A: b\r\n»",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n«1\r\na\r\n»",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;«a»"}},
    {"schema",
     read_schema,
     {
         R"({"properties":{«"p№":{},»"a":{}},"additionalProperties":false,"example":{«"q№":1,»"b":1}})",
         R"({"properties":{«"p№":{"type":"string","x-mcp-header":"h№"},»"a":{}},"example":{«"p№":"",»"b":1}})",
         R"({"required":[«"p№",»"a"],"allOf":[«{},»{}]})",
         R"({"required":[«"p№",»"a"],"properties":{«"p№":{"$ref":"#/$defs/a"},»"a":{}},"$defs":{"a":{«"x№":1,»"y":1}}})",
         R"({"anyOf":[«{"$ref":"#/prefixItems/№"},»{}],"prefixItems":[«{"title":"abcdefghijklmnop"},»{}]})",
         R"({"$id":"urn:«a»","anyOf":[«{"$id":"b№"},»{}]})",
         R"({"$id":"http://a/«a»/","anyOf":[«{"$id":"b№"},»{}]})",
         R"({"anyOf":[«{"const":№},»{"const":-1}]})",
         R"({"oneOf":[«{"properties":{"z":{"const":№}}},»false],"example":{«"p№":1,»"z":"a"}})",
         R"({"anyOf":[«{"required":["a№"]},»false]})",
         R"({"items":{"enum":[«№,»0]},"uniqueItems":true,"example":[«№,»0]})",
         R"({"items":{"minimum":0.«0»1},"example":[«1,»1]})",
         R"({"items":{"const":1.«0»},"example":[«1,»1]})",
         R"({"items":{"multipleOf":1.«0»},"example":[«1,»1]})",
         R"({"anyOf":[«{"const":["b"]},»false],"example":["«b»"]})",
         R"({"anyOf":[«{"const":[1]},»false],"example":[2.«0»]})",
         R"({"anyOf":[«{"type":"integer"},»false],"example":2.«0»1})",
         R"({"allOf":[«{"required":["a"]},»{}],"example":{"a":1,"«b»":1}})",
         R"({"patternProperties":{«"^p№$":{},»"a":{}},"example":{«"q№":1,»"b":1}})",
         R"({"$dynamicAnchor":"a","$defs":{«"d№":{"$id":"d№","$dynamicAnchor":"a","properties":{"b":{"$dynamicRef":"#a"}}},»"e":{}},"anyOf":[«{"$ref":"d№"},»{}],"example":{"b":{"B":1}}})",
         R"({"pattern":"^(a|aa)+\\1$","example":"«a»b"})",
     }},
    {"pattern",
     read_pattern,
     {"«(»a«)»", "«(?<n№>a)»«\\k<n№>»", "«a{999}»", "«(?<»", "«\\p{L}»", "[«\\s»]", "«a?»", "«a|»"}},
    {"config",
     read_config,
     {
         R"({«"k№":1,»"name":"a"})",
         R"({"name":"a","gateway":{"agents":[«{"name":"a№","mcp_servers":[{"type":"url","name":"s№","url":"http://a/№"}]},»{"name":"b"}]}})",
         R"({"name":"a","gateway":{"auth":{"keys":[«{"name":"k№","key":"secret-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa№","roles":["host"]},»]}}})",
         R"({"name":"a","gateway":{"rules":[«{"id":"r№","effect":"deny","tools":["t№"],"examples":{"match":[{"tool":"t№"}]}},»]}})",
         R"({"name":"a","mcp_servers":[{"type":"url","name":"s","url":"http://a","headers":{«"h№":"a",»}}]})",
         R"({"name":"a","mcp_servers":[{"type":"stdio","name":"s","command":"«$${»«a=»«token=a;»"}]})",
         R"({"name":"a","mcp_servers":[{"type":"url","name":"s","url":"http://a"}],"tools":[{"type":"mcp_toolset","mcp_server_name":"s","configs":[«{"name":"t№"},»]}]})",
     }},
    {"import",
     read_import,
     {
         R"({"mcpServers":{«"s№":{"command":"a","env":{"TOKEN":"aaaa№"}},»"a":{}}})",
         R"({"mcpServers":{"a":{"command":"«token=a№;»"}}})",
         R"({"projects":{«"p№":{"mcpServers":{"a":{"command":"c№"}}},»"a":{}}})",
         R"({"projects":{"p":{"mcpServers":{«"s№":{},»"a":{}},"disabledMcpServers":[«"d№",»"a"]}}})",
     }},
    {"shell",
     read_shell,
     {"«ls;»",
      "ls «a »",
      "«ls|»ls",
      "«ls&&»ls",
      "«(»ls«)»",
      "echo «$(»«)»",
      "echo «${a:-»«}»",
      "echo «{a,b}»",
      "echo «{»",
      "«a№=1;»«(ls);»",
      "«f№(){ ls; };»",
      "a=«a»; echo «$a»",
      "a=«a»; echo ${a%%«*a»b}",
      "cat <<E\n«a $b\n»E",
      "«cat <<E\nE\n»",
      "cat «<<E »",
      "«cat <<a\n»",
      "echo «\"a\"»",
      "ls «[»",
      "ls «*a»",
      "«env »ls",
      "«sudo »ls",
      "sed '«s/a/b/;»'",
      "awk '«/a/»'",
      "find «-exec ls {} + »",
      "«echo a>f№;»cat *",
      "printf '«%s»' «a »",
      "echo $((«1+»1))",
      "«if »",
      "«cd a;»",
      "cd «aaa»; «cat b;»",
      "cd «aaa»; «:|»:",
      "a=«aaaa»; «a+=b;»",
      "a=«aaaa»; echo «${a%b}»",
      "echo «$a»",
      "echo «aaaa» >f; «cat f;»",
      "echo «aaaa»«|cat»",
      "ls «a »| echo «$(:)»",
      "ls «a »| if :; then «:;» fi",
      "cp «a »«bb»",
      "«f№(){ :; };»«local a;»",
      "f(){ «: ${@%a};» }; f «a »",
      "git «-c a=b »log",
      "curl «-H a »a.example",
      "python3 -c '«os.system(\"»'"}},
    {"call",
     read_call,
     {R"({"cwd":"/«aaaa»","command":"«cat b;»"})", R"({«"k№":{"command":"ls"},»"a":1})",
      R"({"commands":[«"cat abcdefgh",»"b"]})", R"({"a":[«{"cwd":"/a"},»1]})"}},
    {"sql",
     read_sql,
     {"«select 1;»", "select «(»1«)»", "select «f(»«)»", "select «a,»1", "«/*»«*/»", "«with a as (»select 1«)»",
      "with «a as (select 1),»b as (select 1) select 1", "«explain »select 1", "delete from t where «1=1 or »a",
      "delete from t where «(»a«)»", "drop table «a№,»b", "«update »", "select «$a»", "select «a.»f()",
      "select '\\`[$q'#//--\r' «a »", "«begin;commit;»"}},
    {"url",
     read_url,
     {"http://«a.»example", "http://a/«../»", "«a/»«../»", "«./»", "«%41»", "?«a=b&»", "«*a»", "«[»",
      "Bearer «a=\"\\»"}},
    {"secrets",
     read_secrets,
     {"«a»", "«eyJ»", "«eyJa.»", "«-----BEGIN »", "«-----BEGIN PRIVATE KEY-----»", "«://»", "«://a:»", "«password»",
      "«password=»", "«password: \"»", "«token »", "«bearer »", "«basic »", "«-u »", "«1:AA»", "«sk-»", "«ghp_»",
      R"({«"password=aaaa1111№":1,»"a":1})", R"([«{"name":"token","value":"aaaa1111"},»1])"}},
};

std::string grown(std::string_view shape, std::size_t size) {
  constexpr std::string_view opening = "«";
  constexpr std::string_view closing = "»";
  constexpr std::string_view counter = "№";
  std::string text;
  for (std::size_t repeats = 1; text.size() < size * 9 / 10;
       repeats = std::max(repeats + 1, repeats * size * 19 / 20 / text.size())) {
    text.clear();
    std::string_view rest = shape;
    for (auto open = rest.find(opening); open != std::string_view::npos; open = rest.find(opening)) {
      const std::size_t close = rest.find(closing);
      text += rest.substr(0, open);
      for (std::size_t number = 0; number < repeats; ++number) {
        std::string unit(rest.substr(open + opening.size(), close - open - opening.size()));
        while (unit.contains(counter)) unit.replace(unit.find(counter), counter.size(), std::to_string(number));
        text += unit;
      }
      rest.remove_prefix(close + closing.size());
    }
    text += rest;
  }
  return text;
}

struct Cost {
  double milliseconds = 0;
  double megabytes = 0;
  bool finished = false;
};

// In a process of its own, which has its own peak of memory and can be stopped.
Cost cost_of(const Parser& parser, Text text) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit seconds{10, 10};
    const rlimit bytes{2UL << 30U, 2UL << 30U};
    setrlimit(RLIMIT_CPU, &seconds);
    setrlimit(RLIMIT_AS, &bytes);
    parser.read(text);
    _exit(0);
  }
  int status = 0;
  rusage used{};
  wait4(child, &status, 0, &used);
  const auto milliseconds = [](timeval time) {
    return (1e3 * static_cast<double>(time.tv_sec)) + (static_cast<double>(time.tv_usec) / 1e3);
  };
  return {milliseconds(used.ru_utime) + milliseconds(used.ru_stime), static_cast<double>(used.ru_maxrss) / 1024,
          status == 0};
}

bool grows_in_step(const Parser& parser, std::string_view shape) {
  bool in_step = true;
  Cost before;
  fmt::print("{:8}", parser.name);
  for (const std::size_t size : {10'000, 100'000, 1'000'000}) {
    const Cost cost = cost_of(parser, grown(shape, size));
    fmt::print("{:6.0f} ms {:4.0f} MB", cost.milliseconds, cost.megabytes);
    const bool leaps = cost.milliseconds > 100 + (25 * before.milliseconds) || cost.megabytes > 15 * before.megabytes;
    in_step = cost.finished && (!before.finished || !leaps);
    before = cost;
    if (!in_step) break;
  }
  fmt::print(" {} {}\n", in_step ? "" : "TOO FAST", json::quote(shape));
  return std::fflush(stdout) == 0 && in_step;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view wanted = count > 1 ? arguments[1] : "";
  bool all_in_step = true;
  for (const Parser& parser : parsers) {
    for (const std::string_view shape : parser.shapes) {
      if (wanted.empty() || parser.name == wanted || shape.contains(wanted))
        all_in_step = grows_in_step(parser, shape) && all_in_step;
    }
  }
  return all_in_step ? 0 : 1;
}
