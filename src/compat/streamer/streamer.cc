#include "compat/streamer/streamer.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "base/strings.h"
#include "compat/streamer/flags.h"
#include "compat/streamer/paths.h"
#include "compat/streamer/schemas.h"
#include "compat/streamer/sink.h"
#include "compat/streamer/sources.h"
#include "compat/streamer/transformers.h"
#include "engine/identity.h"

namespace levada::compat::streamer {
namespace {

const Place kCommandLine{"command line"};

/// Where one pipeline writes.
struct Target {
  std::string name;  ///< The pipeline's.
  std::string table;
  std::string path;
};

bool IsSameSchema(const Options& a, const Options& b) {
  return !a.list.empty() && !b.list.empty() && a.list.front().text == b.list.front().text;
}

/// Adds what makes the rows fit the table. With a transformer and no schema of the target's own, the table
/// gets the transformer's columns, where HoodieStreamer would drop those that the source's schema lacks.
void FitToTarget(const TranslatedSource& source, const Schemas& schemas, const Options& masking,
                 std::vector<Setting>& transforms) {
  const bool is_as_read = transforms.empty();
  if (source.has_meta_columns) {
    Options drop;
    drop.Add("drop",
             "_hoodie_commit_time,_hoodie_commit_seqno,_hoodie_record_key,_hoodie_partition_path,_hoodie_"
             "file_name");
    drop.Add("optional", "true");
    transforms.push_back(MakeTransform("select", std::move(drop)));
  }
  Options wanted = schemas.target.list.empty() && is_as_read ? schemas.source : schemas.target;
  const bool is_flattened = !source.usual_payload.empty();
  const bool is_done =
      IsSameSchema(wanted, schemas.source) && source.takes_schema && (is_as_read || is_flattened);
  if (wanted.list.empty() || is_done) return;
  if (std::ranges::contains(source.options.list, "append_offsets", &Setting::key)) {
    wanted.Add("keep", "_hoodie_kafka_source_*");
  }
  wanted.list.append_range(masking.list);
  transforms.push_back(MakeTransform("conform", std::move(wanted)));
}

/// Adds the sink's options for a bootstrap, which is one commit into a table that has none.
TranslatedSource Bootstrap(Job& job, const Target& target, Options& sink) {
  if (job.flags.TakeFlag("--bootstrap-overwrite", false)) {
    sink.Add("operation", "overwrite_table");
    sink.Add("ignore_checkpoint",
             fmt::format("bootstrap {}", std::chrono::system_clock::now().time_since_epoch().count()));
  } else {
    sink.Add("operation", "bulk_insert");
    sink.Add("create_only", "true");
  }
  TranslatedSource source = TranslateBootstrap(job, PartitionColumns(sink));
  AddCheckpoint(job, target.path, "streamer_text", source.options);
  return source;
}

TranslatedSource Stream(Job& job, const Target& target, std::vector<Setting>& transforms, Options& sink) {
  TranslateOperation(job, sink);
  AddCheckpoint(job, target.path, "checkpoint", sink);
  sink.Copy("ignore_checkpoint", job.flags.Take("--ignore-checkpoint"));
  const Schemas schemas = TranslateSchemas(job);
  transforms = TranslateTransformers(job);
  const Setting* source_class = job.flags.Take("--source-class");
  const std::string_view name = source_class == nullptr ? "JsonDFSSource" : ShortName(source_class->text);
  TranslatedSource source = TranslateSource(job, {name, target.table, schemas.source, transforms});

  Options masking;
  if (job.TakeFlag({".source.sanitize.invalid.schema.field.names"})) {
    const Setting* mask = job.Take({".source.sanitize.invalid.char.mask"});
    masking.Add("name_mask", mask == nullptr ? "__" : mask->text);
    // A schema that has the masked names would find none of those fields.
    if (name.starts_with("Json")) {
      std::erase_if(source.options.list, [](const Setting& option) { return option.key == "extra_fields"; });
    }
  }
  FitToTarget(source, schemas, masking, transforms);
  if (!masking.list.empty()) transforms.insert(transforms.begin(), MakeTransform("conform", masking));
  return source;
}

void RefuseClasses(Job& job) {
  job.flags.Refuse("--config-hot-update-strategy-class", "levada reads its settings once, at its start");
  if (constexpr const char* kStrategy = "--post-write-termination-strategy-class";
      !job.invocation.once && !job.flags.knows(kStrategy)) {
    job.flags.Refuse(kStrategy, "levada has it only for Kafka, files and Hudi tables",
                     "run without --continuous");
  }
}

Setting TranslateJob(Job& job, const Target& target) {
  Options sink;
  sink.Add("url", HudiUrlOf(target.path));
  sink.Add("table_name", target.table);
  sink.Add("mirror", "false");
  job.AddStoreOptions(target.path, sink);
  TranslateTable(job, sink);
  CheckTableType(job, target.path);
  TranslateKeys(job, sink);
  const bool bootstraps = job.flags.TakeFlag("--run-bootstrap", false);
  std::vector<Setting> transforms;
  TranslatedSource source = bootstraps ? Bootstrap(job, target, sink) : Stream(job, target, transforms, sink);
  TranslateMerging(job, source.usual_payload, sink);
  sink.Add("require_checkpoint", source.load.empty() ? "true" : "false");
  TranslateHiveSync(job, sink);

  Options pipeline;
  pipeline.Add("name", source.load.empty() ? target.name : fmt::format("{}-{}", target.name, source.load));
  pipeline.list.push_back(MakeMap("source", kCommandLine, std::move(source.options.list)));
  if (!transforms.empty()) {
    pipeline.list.push_back({"transforms", "", kCommandLine, Setting::Shape::kList, std::move(transforms)});
  }
  pipeline.list.push_back(MakeMap("sink", kCommandLine, std::move(sink.list)));
  if (source.has_rounds) {
    pipeline.Add("commit_rows", "1");
  } else {
    AddInterval(job, "commit_interval", pipeline);
  }
  if (job.flags.TakeFlag("--commit-on-errors", false)) {
    const std::string table = EndpointId(Url::Parse(HudiUrlOf(target.path)).value_or({}));
    pipeline.Add("dead_letters",
                 FolderUrlOf(fmt::format("{}/dead-letters/{}", DefaultStateHome(), DirectoryNameFor(table))));
  }
  RefuseClasses(job);
  for (const char* flag : {"--props", "--hoodie-conf", "--continuous"}) job.flags.Take(flag);
  job.Finish();
  return MakeMap("", kCommandLine, std::move(pipeline.list));
}

/// Translates a command line, which holds one job or several.
class Translator {
 public:
  Translator(const Invocation& invocation, Problems& problems)
      : invocation_(invocation), flags_(FlagsAsMap(invocation.arguments)), findings_{problems} {}

  Translation Run() && {
    Properties common;
    common.AddSiteFiles(findings_.problems);
    if (const Setting* file = Flag("--props")) common.AddFile(*file, findings_.problems);
    const Properties overridden = Overridden(common);
    if (!findings_.problems.empty()) return {};

    const bool has_several = Flag("--config-folder") != nullptr || Flag("--base-path-prefix") != nullptr;
    has_several ? AddEachTable(common, overridden) : AddOnlyTable(overridden);
    return {std::move(pipelines_), Notes()};
  }

 private:
  [[nodiscard]] const Setting* Flag(std::string_view name) const {
    const auto found = std::ranges::find(flags_.children, name, &Setting::key);
    return found == flags_.children.end() ? nullptr : &*found;
  }

  Properties Overridden(Properties properties) {
    for (const Setting& flag : flags_.children) {
      if (flag.key == "--hoodie-conf") properties.AddLine(flag.text, {flag.key}, findings_.problems);
    }
    return properties;
  }

  void AddOnlyTable(const Properties& properties) {
    Job job(flags_, properties, invocation_, findings_);
    const std::optional<std::string> path = job.PathIn(job.flags.Require("--target-base-path"));
    const Setting* table = job.flags.Require("--target-table");
    if (path && table != nullptr) {
      pipelines_.push_back(TranslateJob(job, {table->text, table->text, *path}));
    } else {
      job.flags.Require("--table-type");
    }
  }

  void AddEachTable(const Properties& common, const Properties& overridden) {
    Job all(flags_, overridden, invocation_, findings_);
    const Setting* tables = all.Require({".ingestion.tablesToBeIngested"});
    if (tables == nullptr) return;
    for (const std::string_view item : SplitList(tables->text, ',')) {
      const std::size_t dot = item.find('.');
      const std::string database(dot == std::string_view::npos ? "default" : item.substr(0, dot));
      const std::string table(item.substr(dot + 1));
      Properties own = common;
      const Setting* file = all.Take({fmt::format(".ingestion.{}.{}.configFile", database, table)});
      if (const Setting* folder = file == nullptr ? all.flags.Require("--config-folder") : nullptr) {
        own.AddFile({folder->key, fmt::format("{}/{}_{}_config.properties", folder->text, database, table),
                     folder->place},
                    findings_.problems);
      } else if (file != nullptr) {
        own.AddFile(*file, findings_.problems);
      }
      if (findings_.problems.empty()) AddTable(Overridden(std::move(own)), database, table);
    }
  }

  void AddTable(const Properties& properties, const std::string& database, const std::string& table) {
    Job job(flags_, properties, invocation_, findings_);
    job.flags.Take("--config-folder");
    for (const Setting& property : properties.AsMap().children) {
      const std::string key = PresentKey(property.key);
      if (key.ends_with(".configFile") || key.ends_with(".tablesToBeIngested")) job.props.Take(property.key);
    }
    std::optional<std::string> path = job.PathIn(job.Take({".ingestion.targetBasePath"}));
    if (path) {
      job.flags.Take("--base-path-prefix");
    } else if (const auto prefix = job.PathIn(job.flags.Require("--base-path-prefix"))) {
      path = fmt::format("{}/{}/{}", *prefix, database, table);
    }
    const std::string name = database + "." + table;
    if (path) pipelines_.push_back(TranslateJob(job, {name, name, *path}));
  }

  std::vector<std::string> Notes() {
    std::vector<std::string> notes;
    if (!findings_.needless.empty()) {
      notes.push_back(
          fmt::format("ignored, as levada has no need of them: {}", fmt::join(findings_.needless, ", ")));
    }
    for (std::string& note : findings_.notes) {
      if (!std::ranges::contains(notes, note)) notes.push_back(std::move(note));
    }
    if (invocation_.print && invocation_.once)
      notes.emplace_back("this is one round with `levada run --once`");
    return notes;
  }

  const Invocation& invocation_;
  const Setting flags_;
  Findings findings_;
  std::vector<Setting> pipelines_;
};

}  // namespace

Translation Translate(const std::string& /*path*/, const Invocation& invocation, Problems& problems) {
  return Translator(invocation, problems).Run();
}

Error WithFlagInHint(Error error) {
  std::string hint = error.hint();
  RE2::Replace(&hint, R"((give the pipeline|set) dead_letters\b)", "add --commit-on-errors");
  return std::move(error).Hint("{}", hint);
}

}  // namespace levada::compat::streamer
