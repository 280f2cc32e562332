#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/json_reader.h"
#include "base/stop_signals.h"
#include "compat/streamer/sources.h"
#include "connectors/hudi/table/table.h"

namespace levada::compat::streamer {
namespace {

struct Folder {
  hudi::Storage storage;
  std::string path;
};

Result<Folder> Reach(Job& job, const std::string& path) {
  Options said;
  job.AddStoreOptions(path, said);
  hudi::StorageOptions store;
  OptionSet declared;
  store.Declare(declared);
  declared.Apply(said.list, job.findings.problems);
  std::string whole = LEVADA_TRY(hudi::WholePath(path));
  return Folder{LEVADA_TRY(store.StorageFor(whole)), std::move(whole)};
}

Result<bool> IsTable(const Folder& folder) {
  return folder.storage.Exists(folder.path + "/.hoodie/hoodie.properties");
}

/// Empty if it has none, or is no table.
Result<std::string> CheckpointOfTable(const Folder& folder) {
  if (!LEVADA_TRY(IsTable(folder))) return "";
  const auto table = LEVADA_TRY(hudi::Table::OpenToRead(folder.storage, folder.path));
  return table->mark ? table->mark->checkpoint.value_or("") : "";
}

/// Until a round has rows there is no table, and only a pipeline's journal has the checkpoint.
Result<bool> HasCheckpoint(const Folder& folder) {
  if (LEVADA_TRY(IsTable(folder))) return !LEVADA_TRY(CheckpointOfTable(folder)).empty();
  const std::string journals = folder.path + "/.hoodie/.levada/pipelines";
  for (const hudi::Storage::Entry& journal : LEVADA_TRY(folder.storage.List(journals))) {
    const auto intent =
        LEVADA_TRY(folder.storage.ReadIfThere(fmt::format("{}/{}/intent.json", journals, journal.name)));
    if (intent && !LEVADA_TRY(JsonObject::Parse(*intent)).Text("checkpoint").value_or("").empty())
      return true;
  }
  return false;
}

/// Kafka Connect names a file TOPIC+PARTITION+FIRST+LAST, and keeps it in folders NAME=VALUE.
Result<std::string> CheckpointOfConnect(const Folder& folder) {
  static const RE2 kName(R"((?:[^/]*=[^/]*/)*([\w.-]+)\+(\d{1,9})\+\d+\+(\d{1,18})(?:\.\w+)*)");
  std::string text;
  std::map<int, std::int64_t> ends;
  for (const hudi::Storage::Entry& file : LEVADA_TRY(folder.storage.ListTree(folder.path))) {
    std::string topic;
    int partition = 0;
    std::int64_t last = 0;
    if (!RE2::FullMatch(file.name, kName, &topic, &partition, &last) || topic.starts_with('.')) continue;
    if (!text.empty() && topic != text) {
      return Fail(ErrorKind::kConfig, "{} has files of both {} and {}", folder.path, text, topic);
    }
    text = topic;
    ends[partition] = std::max(ends[partition], last + 1);
  }
  for (const auto& [partition, end] : ends) text += fmt::format(",{}:{}", partition, end);
  return text;
}

/// Empty if the target has a checkpoint. What a provider finds may move on, and the table must not jump
/// there.
Result<std::string> Provide(Job& job, std::string_view provider, const std::string& from,
                            const std::string& target) {
  const bool is_connect = provider == "KafkaConnectHdfsProvider";
  if (!is_connect && provider != "InitialCheckpointFromAnotherHoodieTimelineProvider") {
    return Fail(ErrorKind::kConfig, "levada has no {}", provider).Hint("give the place with --checkpoint");
  }
  if (LEVADA_TRY(HasCheckpoint(LEVADA_TRY(Reach(job, target))))) return "";
  const Folder folder = LEVADA_TRY(Reach(job, from));
  std::string text = LEVADA_TRY(is_connect ? CheckpointOfConnect(folder) : CheckpointOfTable(folder));
  if (text.empty()) return Fail(ErrorKind::kConfig, "nothing in {} gives a checkpoint", folder.path);
  return text;
}

}  // namespace

void AddCheckpoint(Job& job, const std::string& target, std::string option, Options& options) {
  if (const Setting* given = job.flags.Take("--checkpoint")) {
    options.Copy(std::move(option), given);
    return;
  }
  const Setting* provider = job.flags.Take("--initial-checkpoint-provider");
  if (provider == nullptr) return;
  const std::optional<std::string> from = job.PathIn(job.Require({".checkpoint.provider.path"}));
  if (!from) return;

  Result<std::string> text =
      WithoutStopSignals([&] { return Provide(job, ShortName(provider->text), *from, target); });
  if (!text) {
    job.findings.Refuse(*provider, std::move(text).error());
  } else if (!text->empty()) {
    options.Add(std::move(option), *std::move(text), provider->place);
  }
}

}  // namespace levada::compat::streamer
