#include "compat/flume/sources.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include <filesystem>

#include "base/strings.h"
#include "compat/flume/kafka_origin.h"
#include "transforms/lines/host.h"

namespace levada::compat::flume {
namespace {

namespace fs = std::filesystem;

Flow LineFlow(Component& source, std::string_view url, std::int64_t default_batch_size) {
  Flow flow;
  flow.source = MakeMap("source", source.place());
  Put(flow.source, "url", std::string(url));
  flow.columns = {"file", "offset"};
  flow.batch_size = source.TakeNumber("batchSize", default_batch_size);
  source.Ignore({"batchSize"});
  return flow;
}

void TakeCharset(Component& source, std::string_view key, Flow& flow) {
  const std::string charset = source.TakeText(key, "UTF-8");
  if (!EqualsIgnoringCase(charset, "UTF-8") && !EqualsIgnoringCase(charset, "UTF8"))
    Put(flow.source, "charset", charset);
}

void TakeFileHeader(Component& source, Flow& flow) {
  const std::string name = source.TakeText("fileHeaderKey", "file");
  if (source.TakeFlag("fileHeader", false)) flow.headers[name] = {"file"};
}

void RequireDirectory(Component& source, const Setting& setting, const fs::path& directory) {
  std::error_code ignored;
  if (!source.invocation().print && !fs::is_directory(directory, ignored))
    source.findings().Refuse(setting, fmt::format("{} is not a directory", directory.string()));
}

/// What the groups of a Taildir source have in common.
Flow Taildir(Component& source) {
  Flow flow = LineFlow(source, "tail:", 100);
  const fs::path by_default = FlumeHome() / "taildir_position.json";
  flow.identity = fs::absolute(source.TakeText("positionFile", by_default.string())).lexically_normal();
  Put(flow.source, "import_positions", flow.identity);
  if (source.TakeFlag("skipToEnd", false)) Put(flow.source, "start", "latest");
  TakeFileHeader(source, flow);
  if (source.TakeFlag("byteOffsetHeader", false)) flow.headers["byteoffset"] = {"offset"};
  source.Ignore({"backoffSleepIncrement", "cachePatternMatching", "idleTimeout", "maxBackoffSleep",
                 "maxBatchCount", "writePosInterval"});
  return flow;
}

void AddGroupHeaders(Component& source, Flow& flow) {
  std::vector<std::pair<std::string, std::string>> columns;
  for (const Setting& written : source.TakeUnder("headers." + flow.file_group + ".")) {
    Header& header = flow.Change(written.key);
    header.is_certain = true;
    header.values = {written.text};
    columns.emplace_back(header.column, Literal(written.text));
  }
  if (!columns.empty()) PutMap(flow.AddStep("stamp", source.place()), "columns", columns);
}

/// A group is a directory and a pattern of names in it. A file that several match is read once.
std::vector<Flow> FileGroups(Component& source) {
  const Flow common = Taildir(source);
  const std::vector<std::string> names = source.TakeNames("filegroups");
  source.Require("filegroups");
  source.IgnoreUnlisted("filegroups", names);
  source.IgnoreUnlisted("headers", names);
  std::vector<Flow> flows;
  std::map<fs::path, std::vector<std::string>> patterns;
  for (const std::string& name : names) {
    Flow& flow = flows.emplace_back(common);
    flow.file_group = name;
    AddGroupHeaders(source, flow);
    const Setting* written = source.Require("filegroups." + name);
    if (written == nullptr) continue;
    const fs::path path = fs::absolute(written->text);
    const fs::path directory = path.parent_path();
    RequireDirectory(source, *written, directory);
    flow.source.children.front().text += UrlPath(directory.string());
    flow.source.children.push_back({"include", path.filename(), written->place});
    std::vector<std::string>& earlier = patterns[(directory / "").lexically_normal()];
    if (!earlier.empty()) Put(flow.source, "ignore", fmt::format("(?:{})", fmt::join(earlier, ")|(?:")));
    earlier.push_back(path.filename());
  }
  return flows;
}

/// What Flume's tracker directory says of work done, which levada cannot take over.
void CheckTracker(Component& source, const fs::path& tracker, const std::string& suffix) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tracker, ignored)) {
    if (entry.path().filename() == ".flumespool-main.meta") {
      source.Note("Flume stopped inside a file, which levada reads from its start");
    } else if (entry.path().string().ends_with(suffix) && !source.invocation().print) {
      source.Fault(
          fmt::format("{} lists files that Flume has read, and levada would read again", tracker.string()),
          "move those files out of the spool directory, and delete that list");
      return;
    }
  }
}

Flow Spooldir(Component& source) {
  const Setting* written = source.Require("spoolDir");
  const fs::path directory = fs::absolute(written == nullptr ? "." : written->text).lexically_normal();
  if (written != nullptr) RequireDirectory(source, *written, directory);
  Flow flow = LineFlow(source, "tail:" + UrlPath(directory.string()), 100);
  flow.identity = directory;
  Setting& options = flow.source;
  Put(options, "finished", "true");
  Put(options, "include", source.TakeText("includePattern", ".*"));
  if (const Setting* ignore = source.Take("ignorePattern")) Put(options, "ignore", ignore->text);
  if (source.TakeFlag("recursiveDirectorySearch", false)) Put(options, "recursive", "true");
  if (source.TakeChoice("consumeOrder", {"oldest", "youngest", "random"}) == "youngest")
    Put(options, "order", "youngest");
  const std::string suffix = source.TakeText("fileSuffix", ".COMPLETED");
  Put(options, "suffix", suffix);
  const bool renames = source.TakeChoice("trackingPolicy", {"rename", "tracker_dir"}) == "rename";
  const bool deletes = source.TakeChoice("deletePolicy", {"never", "immediate"}) == "immediate";
  if (deletes || renames) {
    Put(options, "after", deletes ? "delete" : "rename");
    flow.sharing = Sharing::kKeepFiles;
  }
  CheckTracker(source, directory / source.TakeText("trackerDir", ".flumespool"), suffix);
  TakeCharset(source, "inputCharset", flow);
  source.TakeChoice("deserializer", {"LINE"});
  source.TakeChoice("deserializer.outputCharset", {"UTF-8"});

  TakeFileHeader(source, flow);
  const std::string basename = source.TakeText("basenameHeaderKey", "basename");
  if (source.TakeFlag("basenameHeader", false)) {
    Header& header = flow.Change(basename);
    header.is_certain = true;
    Setting& extract = flow.AddStep("extract", source.place());
    Put(extract, "column", "file");
    Put(extract, "pattern", R"(([^/]+)\z)");
    PutList(extract, "into", {header.column});
  }
  source.Ignore({"bufferMaxLineLength", "bufferMaxLines", "decodeErrorPolicy", "deserializer.maxLineLength",
                 "maxBackoff", "pollDelay"});
  return flow;
}

Flow Exec(Component& source) {
  source.Require("command");
  const std::string command = source.TakeText("command", "-");
  const std::string program = fs::path(Words(command).front()).filename();
  Flow flow = LineFlow(source, "exec:" + UrlPath(program), 20);
  flow.identity = command;
  std::vector<std::string> arguments = Words(source.TakeText("shell"));
  arguments.append_range(arguments.empty() ? Words(command) : std::vector{command});
  PutList(flow.source, "command", arguments);
  const std::int64_t delay = source.TakeNumber("restartThrottle", 10'000);
  if (source.TakeFlag("restart", false)) {
    Put(flow.source, "restart", "true");
    Put(flow.source, "restart_delay", fmt::format("{}ms", delay));
  }
  TakeCharset(source, "charset", flow);
  source.Ignore({"batchTimeout", "logStdErr"});
  const bool only_reads =
      (program == "tail" || program == "cat") && command.find_first_of("|;&>`") == std::string::npos;
  flow.sharing = only_reads ? Sharing::kRunsTwice : Sharing::kImpossible;
  return flow;
}

Flow Netcat(Component& source) {
  source.Require("bind");
  source.Require("port");
  std::string host = source.TakeText("bind", "localhost");
  if (host.contains(':') && !host.starts_with('[')) host = "[" + host + "]";
  const std::string url = fmt::format("tcp://{}:{}", host, source.TakeNumber("port", 1));
  Flow flow = LineFlow(source, url, 1);
  flow.identity = url + " on " + transforms::Host::Name();
  flow.sharing = Sharing::kImpossible;
  if (source.TakeFlag("ack-every-event", true)) Put(flow.source, "reply", "true");
  TakeCharset(source, "encoding", flow);
  source.Ignore({"max-line-length"});
  return flow;
}

}  // namespace

std::vector<Flow> TranslateSource(Component& source) {
  const Setting* type = source.Require("type");
  if (type == nullptr) return {};
  if (IsType(type->text, "taildir", "TaildirSource")) return FileGroups(source);
  if (IsType(type->text, "spooldir", "SpoolDirectorySource")) return {Spooldir(source)};
  if (IsType(type->text, "exec", "ExecSource")) return {Exec(source)};
  if (IsType(type->text, "netcat", "NetcatSource")) return {Netcat(source)};
  if (IsType(type->text, "", "KafkaSource")) return {ReadKafkaSource(source)};
  source.findings().Refuse(*type, fmt::format("levada has no source '{}'", type->text),
                           "it has TAILDIR, spooldir, netcat, Kafka's, and exec for a program of your own");
  return {};
}

void Share(Flow& flow, Component& source, const std::string& branch) {
  switch (flow.sharing) {
    case Sharing::kFree:
      break;
    case Sharing::kKeepFiles:
      std::erase_if(flow.source.children, [](const Setting& option) { return option.key == "after"; });
      source.Note("several pipelines read its files, so none renames or deletes them");
      break;
    case Sharing::kOwnGroups:
      // In one group, a pipeline that starts late would skip what another has read.
      std::ranges::find(flow.source.children, "group", &Setting::key)->text += "." + branch;
      Put(flow.source, "start_group", flow.kafka->group);
      source.Note(
          fmt::format("several pipelines read it; each starts at the offsets of the group {0}, and "
                      "then joins {0}.CHANNEL",
                      flow.kafka->group));
      break;
    case Sharing::kRunsTwice:
      source.Note("each of its pipelines runs the command");
      break;
    case Sharing::kImpossible:
      source.Fault("its events cannot be read twice, and its channels need a pipeline each",
                   "send them to one channel, such as a Kafka channel, and fan out from there");
      break;
  }
}

}  // namespace levada::compat::flume
