#include "cli/documents.h"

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
  if (!problems.empty()) return {};
  for (const std::string& note : translation.notes) log::Info("{}", note);
  return std::move(translation.pipelines);
}

}  // namespace

std::vector<Setting> ReadDocuments(const RunCommand& command, Problems& problems) {
  std::vector<Setting> documents{{.place = {"command line"}, .shape = Setting::Shape::kMap}};
  if (command.language != Language::kLevada) {
    documents = Translate(command, problems);
  } else if (command.file) {
    documents = ReadYamlFile(*command.file, problems,
                             command.action == Action::kTest ? Dollars::kWithoutLogins : Dollars::kExpand);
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
