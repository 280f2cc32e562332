#include "config/pipeline_spec.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "config/yaml.h"

namespace levada {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

struct Reading {
  std::vector<PipelineSpec> specs;
  std::vector<std::string> problems;
};

Reading Read(const std::string& yaml, const std::vector<std::pair<std::string, std::string>>& flags = {}) {
  Reading reading;
  Problems problems;
  std::vector<Setting> documents = ParseYaml(yaml, "p.yaml", problems);
  if (!problems.empty()) documents.clear();
  for (Setting& document : documents) {
    for (const auto& [path, value] : flags) Override(document, path, value, {"--set " + path});
    reading.specs.push_back(ReadPipelineSpec(document, problems));
  }
  for (const Error& error : problems.errors()) reading.problems.push_back(error.message());
  return reading;
}

std::vector<std::string> SourceOptions(const Reading& reading) {
  EXPECT_THAT(reading.problems, IsEmpty());
  std::vector<std::string> options;
  for (const Setting& option : reading.specs.at(0).source.value().options) {
    options.push_back(option.key + "=" + option.text);
  }
  return options;
}

TEST(PipelineSpecTest, ReadsEachDocumentAsAPipeline) {
  const Reading reading = Read(R"(---
name: first
source:
  url: mysql://cdc@db1/shop?start=latest
  tables: shop.*
transforms: []
sink: "-"
memory: 1GiB
commit_interval: 5s
commit_rows: 1000
---
source: binlog:/logs/*
---
)");
  EXPECT_THAT(SourceOptions(reading), ElementsAre("start=latest", "tables=shop.*"));
  ASSERT_EQ(reading.specs.size(), 2);
  EXPECT_EQ(reading.specs[0].name, "first");
  EXPECT_EQ(reading.specs[0].memory.bytes, 1 << 30);
  EXPECT_EQ(reading.specs[0].commit_interval, 5s);
  EXPECT_EQ(reading.specs[0].commit_rows, 1000);
  EXPECT_EQ(reading.specs[1].source.value().url.path, "/logs/*");
  EXPECT_EQ(reading.specs[1].sink.value().url.scheme, "-");
  EXPECT_EQ(reading.specs[1].commit_interval, std::nullopt);
}

TEST(PipelineSpecTest, ReadsFilesAsWindowsSavesThem) {
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view("source: mysql://db?a=1\r\n")) wide += {c, '\0'};
  EXPECT_THAT(SourceOptions(Read(wide)), ElementsAre("a=1"));
  EXPECT_THAT(SourceOptions(Read("\xEF\xBB\xBFsource:\r\n  url: mysql://db\r\n  a: 1\r\n")),
              ElementsAre("a=1"));
}

TEST(PipelineSpecTest, FlagsBeatTheFile) {
  EXPECT_THAT(
      SourceOptions(Read("source: mysql://db?a=file&b=file", {{"source.a", "flag"}, {"source.x.y", "1"}})),
      UnorderedElementsAre("a=flag", "b=file", "x.y=1"));
  EXPECT_THAT(SourceOptions(Read("source: {url: 'mysql://old?c=file', a: file, b: file}",
                                 {{"source.url", "mysql://new?a=flag"}})),
              UnorderedElementsAre("a=flag", "b=file"));
  EXPECT_EQ(Read("{source: 'mysql://db', name: file}", {{"name", "flag"}}).specs.at(0).name, "flag");
}

TEST(PipelineSpecTest, KeepsNestedValuesForTheConnector) {
  const Reading reading = Read("source:\n  url: mysql://db\n  shapes:\n    start: [a, b]\n");
  const Setting& start = reading.specs.at(0).source.value().options.at(0).children.at(0);
  EXPECT_EQ(start.key, "start");
  EXPECT_EQ(start.place.line, 4);
  EXPECT_EQ(start.children.at(1).text, "b");
}

TEST(PipelineSpecTest, ExpandsVariablesInValuesWithoutChangingTheirShape) {
  ::setenv("LEVADA_TEST_VALUE", "x\nsink: [y, ${Z}", 1);
  ::setenv("LEVADA_TEST_EMPTY", "", 1);
  EXPECT_THAT(SourceOptions(Read(R"(
source:
  url: mysql://db
  a: ${LEVADA_TEST_VALUE}
  b: ${LEVADA_TEST_UNSET:-one}/${LEVADA_TEST_EMPTY:-two}/${LEVADA_TEST_EMPTY}
  c: $${HOME} costs $5$
)")),
              ElementsAre("a=x\nsink: [y, ${Z}", "b=one/two/", "c=${HOME} costs $5$"));
}

TEST(PipelineSpecTest, ReportsAllProblemsAtOnce) {
  EXPECT_THAT(
      Read("source: mysql://db:port\nmemory: 256\nsnik: x\ntransforms: mask\n").problems,
      ElementsAre(HasSubstr("p.yaml:1: the URL's port"), HasSubstr("p.yaml:2: memory: '256' is below"),
                  "p.yaml:3: unknown option 'snik'", HasSubstr("p.yaml:4: transforms: takes a list")));
}

TEST(PipelineSpecTest, NamesWhatIsWrong) {
  for (const auto& [yaml, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"name: a\nname: b", "p.yaml:2: 'name' is given twice"},
           {"source: {url: 'mysql://db?a=1', a: 2}", "'a' is given twice"},
           {"source: mysql://db?a=1&a=2", "'a' is given twice"},
           {"name: a", "no source URL"},
           {"source: [mysql://a, mysql://b]", "not a list"},
           {"just some text", "a pipeline is a map"},
           {"\nname: ${LEVADA_TEST_UNSET}",
            "p.yaml:2: the environment variable LEVADA_TEST_UNSET is not set"},
           {"name: ${A", "neither ${NAME}"},
           {"name: “a”", "curly quotes"},
           {"source: a\nsink: -\n", "p.yaml:2: cannot read this YAML"},
           {"name: 'a\nsource: mysql://db\n", "never closed"},
           {"\nname: caf\xE9", "p.yaml:2: the text is not UTF-8"},
           {"a: &a [*a]", "inside the value"},
           {",", "stray text"},
           {std::string(1000, '['), "cannot read this YAML"},
           {std::string(100, '[') + std::string(100, ']'), "nested too deeply"}}) {
    EXPECT_THAT(Read(yaml).problems, ElementsAre(HasSubstr(cause))) << yaml;
  }
}

TEST(PipelineSpecTest, RefusesAliasesThatMultiply) {
  std::string yaml = "a0: &a0 [x]\n";
  for (int i = 1; i < 25; ++i) yaml += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(Read(yaml).problems, ElementsAre(HasSubstr("expand to too much")));
}

TEST(PipelineSpecTest, APasswordThatYamlMisreadsIsNotEchoed) {
  for (const char* password : {"*hunter2", "!hunter2", "${hunter2", "\"\\hunter2\"", "@hunter2"}) {
    EXPECT_THAT(Read(fmt::format("source:\n  url: mysql://db\n  password: {}\n", password)).problems,
                ElementsAre(AllOf(HasSubstr("p.yaml:3"), Not(HasSubstr("unter2")))));
  }
}

TEST(PipelineSpecTest, AnyTextGivesAProblemOrPipelinesWithBothEnds) {
  EXPECT_TRUE(rc::check([] {
    const auto piece =
        rc::gen::element<std::string>("source", "url", "a:b", ": ", "\n", "  ", "- ", "[", "]", "{", "}", ",",
                                      "&a ", "*a", "? ", "---\n", "'", "${", "|", "~");
    std::string yaml;
    for (const std::string& part : *rc::gen::container<std::vector<std::string>>(piece)) yaml += part;
    const Reading reading = Read(yaml);
    for (const PipelineSpec& spec : reading.specs) {
      RC_ASSERT(!reading.problems.empty() || (spec.source && spec.sink));
    }
  }));
}

}  // namespace
}  // namespace levada
