#include "transforms/spark/query_source.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "engine/inspector.h"
#include "transforms/duckdb_api.h"
#include "transforms/spark/functions.h"
#include "transforms/spark/workspace.h"

namespace levada::transforms::spark {
namespace {

constexpr const char* kScheme = "spark-sql";

/// A hash of the query, and of how far it read each of its inputs.
constexpr const char* kSplit = "result";

constexpr const char* kS3Help = "For paths in S3, as for the source s3://.";

struct Input {
  std::string format;
  std::string path;
  std::unique_ptr<Source> source;
};

/// Spark would make a column of a folder such as `day=2024-01-01`.
Result<void> RefusePartitions(const Input& input, const RowRun& run) {
  if (input.format == "hudi" || !run.origin.log) return {};
  const std::string_view folder = std::string_view(*run.origin.log).substr(0, run.origin.log->rfind('/'));
  if (std::ranges::count(folder, '=') <= std::ranges::count(input.path, '=')) return {};
  return Unsupported(fmt::format("a query over folders that are named for partitions, as {} is,", folder));
}

class QueryInspector final : public SourceInspector {
 public:
  explicit QueryInspector(const std::vector<Input>& inputs) : inputs_(inputs) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& /*saved*/) override {
    std::vector<Finding> findings{{"DuckDB", "loaded"}};
    if (Result<void> loaded = duckdb::Load(); !loaded) findings.front().outcome = std::move(loaded).error();
    for (const Input& input : inputs_) {
      const std::unique_ptr<SourceInspector> inspector = input.source->Inspect();
      if (!inspector) continue;
      // Every run reads its inputs whole.
      for (Finding& finding : inspector->Check(std::nullopt)) {
        finding.subject =
            fmt::format("{} of {}", finding.subject, input.path.substr(0, input.path.find('?')));
        findings.push_back(std::move(finding));
      }
    }
    return findings;
  }

  Result<Standing> Describe(const Checkpoint& /*saved*/) override {
    return Standing{
        .positions = {{kSplit, "written; it is written again if the query or its inputs change"}}};
  }

 private:
  const std::vector<Input>& inputs_;
};

class QuerySource final : public Source {
 public:
  QuerySource(Job job, std::string table, std::vector<Input> inputs)
      : job_(std::move(job)), table_(std::move(table)), inputs_(std::move(inputs)) {}

  Result<void> Read(const SourceRun& run) override {
    const auto workspace = LEVADA_TRY(Workspace::Open({run.memory, run.spill_directory}, kScheme));
    run.progress.Connected();
    std::string seen = job_.zone + '\0' + job_.text;
    for (const Input& input : inputs_) {
      const Checkpoint end = LEVADA_TRY(Load(input, run, *workspace).While("reading {}", input.path));
      for (const auto& [split, position] : end.splits) seen.append(split).append(position);
      for (const auto& [name, blob] : end.blobs) seen += blob->hash;
    }
    if (run.stop.stop_requested()) return Stopped();
    const Checkpoint done{.source = kScheme, .splits = {{kSplit, Blob::Make(std::move(seen))->hash}}};
    if (run.resume_from && run.resume_from->splits == done.splits) {
      log::Info("the query and what it reads are as they were, and its result is already written");
      return {};
    }
    const Origin origin{.time = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now())};
    LEVADA_TRY(workspace->Run(job_, "", {.table = {.table = table_}, .origin = origin},
                              [&](ChangeBatch batch) { return run.emit(ParcelOf(std::move(batch))); }));
    return run.emit({.checkpoint = [done] { return Checkpoint(done); }});
  }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return std::make_unique<QueryInspector>(inputs_);
  }

 private:
  /// Returns where the input ends.
  static Result<Checkpoint> Load(const Input& input, const SourceRun& run, Workspace& workspace) {
    std::move_only_function<Checkpoint()> end;
    const auto take = [&](Parcel parcel) -> Result<void> {
      if (parcel.checkpoint) end = std::move(parcel.checkpoint);
      const ChangeBatch batch = parcel.decode ? LEVADA_TRY(parcel.decode()) : ChangeBatch{};
      const std::vector<std::vector<const RowRun*>> runs = RunsByTable(batch);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (runs[i].empty()) continue;
        LEVADA_TRY(RefusePartitions(input, *runs[i].front()));
        LEVADA_TRY(workspace.Add(Workspace::HeapOf(input.format, input.path), batch.tables[i], runs[i]));
      }
      return {};
    };
    Result<void> taken;
    const Result<void> read = input.source->Read({.once = true,
                                                  .memory = run.memory,
                                                  .spill_directory = run.spill_directory,
                                                  .stop = run.stop,
                                                  .emit = [&](Parcel parcel) {
                                                    if (taken) taken = take(std::move(parcel));
                                                    return taken ? taken : Stopped();
                                                  }});
    LEVADA_TRY(taken ? read : taken);
    return end ? end() : Checkpoint{};
  }

  const Job job_;
  const std::string table_;
  const std::vector<Input> inputs_;
};

class QueryConnector final : public SourceConnector {
 public:
  explicit QueryConnector(FindSource find) : find_(std::move(find)) {}

  void Declare(OptionSet& options) override {
    job_.Declare(options);
    for (const char* name : {"endpoint", "region", "access_key"}) {
      const auto store = [this](const Setting& written) {
        s3_options_.push_back(written);
        return Result<void>();
      };
      options.AddNested(name, "TEXT", "", store, kS3Help);
    }
    options.Add("secret_key", &secret_key_, kS3Help);
    options.Add("session_token", &session_token_, kS3Help);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    Job job = job_;
    LEVADA_TRY(job.Prepare());
    if (job.script.reads_input) {
      return Fail(ErrorKind::kConfig, "only a transform has {}", kInputTable)
          .Hint("name files, as in parquet.`/data/trips`");
    }
    PipelineContext strict = context;
    strict.names_dead_letters = false;
    std::vector<Input> inputs;
    inputs.reserve(job.script.files.size());
    for (const auto& [format, path] : job.script.files) {
      inputs.emplace_back(format, path,
                          LEVADA_TRY(Open(format, path, strict).While("{}.`{}`", format, path)));
    }
    return std::make_unique<QuerySource>(std::move(job), url.path.empty() ? "query" : url.path,
                                         std::move(inputs));
  }

 private:
  Result<std::unique_ptr<Source>> Open(const std::string& format, std::string path,
                                       const PipelineContext& context) const {
    if (!IsAmong(format, "parquet orc avro json hudi")) return Unsupported("the format " + format);
    if (path.starts_with("s3a://") || path.starts_with("s3n://")) path.erase(2, 1);
    if (path.starts_with("file:")) path.erase(0, path.starts_with("file://") ? 7 : 5);
    const bool is_table = format == "hudi";
    const Url url = is_table || !path.contains("://")
                        ? Url{.scheme = is_table ? "hudi" : "file", .path = path}
                        : LEVADA_TRY(Url::Parse(path));
    if (!IsAmong(url.scheme, "hudi file s3 hdfs")) return Unsupported("the scheme " + url.scheme);

    std::vector<Setting> settings;
    if (path.starts_with("s3://")) {
      settings = s3_options_;
      settings.push_back({"secret_key", secret_key_.text});
      settings.push_back({"session_token", session_token_.text});
    }
    settings.push_back(is_table ? Setting{.key = "meta_columns", .text = "true"}
                                : Setting{.key = "format", .text = format});
    const std::unique_ptr<SourceConnector> connector = find_(url.scheme);
    OptionSet options;
    connector->Declare(options);
    Problems problems;
    options.Apply(settings, problems);
    if (!problems.empty()) return problems.errors().front();
    return connector->Make(url, context);
  }

  const FindSource find_;
  Job job_;
  std::vector<Setting> s3_options_;
  Secret secret_key_;
  Secret session_token_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeQueryConnector(FindSource find) {
  return std::make_unique<QueryConnector>(std::move(find));
}

}  // namespace levada::transforms::spark
