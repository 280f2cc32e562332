#include "cli/documents.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "compat/canal/canal.h"
#include "compat/flink_cdc/flink_cdc.h"
#include "compat/flume/flume.h"
#include "compat/kettle/kettle.h"
#include "compat/streamer/streamer.h"
#include "config/pipeline_spec.h"
#include "config/yaml.h"

namespace levada::cli {
namespace {

auto TranslatorOf(Language language) {
  if (language == Language::kCanal) return compat::canal::Translate;
  if (language == Language::kKettle) return compat::kettle::Translate;
  if (language == Language::kStreamer) return compat::streamer::Translate;
  return language == Language::kFlume ? compat::flume::Translate : compat::flink_cdc::Translate;
}

std::vector<Setting> Translate(const RunCommand& command, Problems& problems) {
  compat::Invocation invocation{.once = command.once,
                                .print = command.print || command.action == Action::kTest,
                                .agent = command.agent,
                                .arguments = command.arguments};
  for (const Assignment& assignment : command.assignments) invocation.set_paths.insert(assignment.path);
  compat::Translation translation =
      TranslatorOf(command.language)(command.file.value_or(""), invocation, problems);
  for (const std::string& warning : translation.warnings) log::Warn("{}", warning);
  if (!problems.empty()) return {};
  for (const std::string& note : translation.notes) log::Info("{}", note);
  return std::move(translation.pipelines);
}

/// Another tool's file gets one error that says so, in place of one for each of its keys.
std::vector<Setting> ReadOwnFile(const std::string& file, Action action, Problems& problems) {
  const auto refuse = [&](std::string_view tool, std::string_view command) {
    problems.Add({file}, Fail(ErrorKind::kConfig, "this is a file of {}'s", tool)
                             .Hint("use `levada {0} FILE`, or as in `levada validate {0} FILE`", command));
    return std::vector<Setting>();
  };
  if (file.ends_with(".ktr") || file.ends_with(".hpl")) return refuse("Kettle", "kettle");
  std::vector<Setting> documents =
      ReadYamlFile(file, problems, action == Action::kTest ? Dollars::kWithoutLogins : Dollars::kExpand);
  const auto is_flinks = [](const Setting& document) {
    const auto source = std::ranges::find(document.children, "source", &Setting::key);
    return source != document.children.end() &&
           std::ranges::contains(source->children, "hostname", &Setting::key) &&
           !std::ranges::contains(source->children, "url", &Setting::key);
  };
  return std::ranges::any_of(documents, is_flinks) ? refuse("Flink CDC", "flink-cdc") : documents;
}

}  // namespace

std::vector<Setting> ReadDocuments(const RunCommand& command, Problems& problems) {
  std::vector<Setting> documents{{.place = {"command line"}, .shape = Setting::Shape::kMap}};
  if (command.language != Language::kLevada) {
    documents = Translate(command, problems);
  } else if (command.file) {
    documents = ReadOwnFile(*command.file, command.action, problems);
  }
  if (!problems.empty()) return {};
  if (documents.empty())
    problems.Add({command.file.value_or("command line")}, Fail(ErrorKind::kConfig, "it holds no pipeline"));
  for (Setting& document : documents) {
    for (const auto& [flag, path, value] : command.assignments) Override(document, path, value, {flag});
  }
  return documents;
}

}  // namespace levada::cli
