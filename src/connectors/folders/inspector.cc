#include "connectors/folders/inspector.h"

#include <algorithm>

#include "base/strings.h"
#include "connectors/folders/folder.h"
#include "connectors/folders/standing.h"
#include "formats/decode/inference.h"
#include "model/streamer_checkpoint.h"

namespace levada::folders {
namespace {

/// The files as they are now, beside those that were read.
struct Survey {
  static Result<Survey> Take(const FolderSettings& settings, const std::optional<Checkpoint>& saved) {
    Survey survey{.folder = LEVADA_TRY(Folder::Reach(settings.location)),
                  .ledger = LEVADA_TRY(Ledger::From(saved)),
                  .streamer = LEVADA_TRY(StreamerPosition::From(settings.streamer, saved))};
    survey.files = LEVADA_TRY(survey.folder.List(false));
    for (const FoundFile& file : survey.files) {
      if (survey.streamer.is_foreign() && survey.streamer.Covers(file)) survey.ledger.Finish(file.id);
    }
    return survey;
  }

  Folder folder;
  Ledger ledger;
  StreamerPosition streamer;
  std::vector<FoundFile> files;  ///< The oldest first.
};

class FolderInspector final : public SourceInspector {
 public:
  explicit FolderInspector(const FolderSettings& settings) : settings_(settings) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    std::vector<Finding> findings;
    if (auto loaded = settings_.decoding.Load(); !loaded)
      findings.push_back({"schema", std::move(loaded).error()});
    Result<Survey> survey = Survey::Take(settings_, saved);
    if (!survey) {
      findings.push_back({"files", std::move(survey).error()});
      return findings;
    }
    findings.push_back({"files", CheckFiles(*survey), survey->files.empty()});
    const auto unknown = std::ranges::find(survey->files, FileKind::kUnknown,
                                           [this](const FoundFile& file) { return KindOf(settings_, file); });
    if (unknown != survey->files.end()) {
      findings.push_back(
          survey->folder.is_one_file()
              ? Finding{"format", UnknownKind(*unknown)}
              : Finding{"format", UnknownKind(*unknown).message() + ", so it is passed over", true});
    }
    if (saved) findings.push_back({"position", CheckPosition(*survey)});
    return findings;
  }

  Result<Standing> Describe(const Checkpoint& saved) override {
    const Survey survey = LEVADA_TRY(Survey::Take(settings_, saved));
    Standing standing{.lag = std::chrono::milliseconds()};
    std::uint64_t read = 0;
    std::uint64_t waiting = 0;
    for (const FoundFile& file : survey.files) {
      if (survey.ledger.StandingOf(file.id) == Ledger::Standing::kRead) ++read;
      if (!Waits(settings_, survey.ledger, file)) continue;
      ++waiting;
      const auto age =
          std::chrono::ceil<std::chrono::milliseconds>(std::chrono::system_clock::now() - file.time);
      standing.lag = std::max(*standing.lag, age);
    }
    standing.backlog = {waiting, Backlog::Unit::kFiles};
    standing.positions.emplace_back("files read", fmt::format("{} of {}", read, survey.files.size()));
    if (const auto& begun = survey.ledger.begun())
      standing.positions.emplace_back(begun->path, fmt::format("record {}", begun->records));
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    const bool to_end = EqualsIgnoringCase(position, "latest");
    if (!to_end && !EqualsIgnoringCase(position, "earliest"))
      return Fail(ErrorKind::kConfig, "'{}' is no position in files", position)
          .Hint("use earliest or latest");
    Survey survey = LEVADA_TRY(Survey::Take(settings_, std::nullopt));
    std::vector<const FoundFile*> passed;
    std::vector<const FoundFile*> waiting;
    for (const FoundFile& file : survey.files)
      (to_end && LEVADA_TRY(IsFinished(survey.folder, file)) ? passed : waiting).push_back(&file);
    for (const FoundFile* file : passed) survey.ledger.Finish(file->id);
    survey.streamer.Advance(passed, waiting);

    Checkpoint moved = survey.ledger.Save()();
    moved.source = settings_.scheme;
    if (settings_.rounds.is_on()) moved.splits[kStreamerSplit] = survey.streamer.text();
    // The sink has columns of these types.
    const std::string types(decode::InferredTypes::kBlobName);
    if (saved && saved->blobs.contains(types)) moved.blobs[types] = saved->blobs.at(types);
    return moved;
  }

 private:
  /// An object in S3 is listed only when it is whole.
  Result<bool> IsFinished(const Folder& folder, const FoundFile& file) const {
    return settings_.location.storage() == storage::Storage::kS3 ||
           LEVADA_TRY(folder.StateOf(file, settings_.settle)) == Folder::State::kFinished;
  }

  Result<std::string> CheckFiles(const Survey& survey) const {
    const auto next = std::ranges::find_if(
        survey.files, [&](const FoundFile& file) { return Waits(settings_, survey.ledger, file); });
    if (next != survey.files.end()) LEVADA_TRY(survey.folder.Open(*next));
    return fmt::format("{} in {}", survey.files.size(), survey.folder.root());
  }

  Result<std::string> CheckPosition(const Survey& survey) const {
    if (settings_.changed == OnChange::kStop) {
      const auto& begun = survey.ledger.begun();
      if (begun && !std::ranges::contains(survey.files, begun->id, &FoundFile::id)) return LostMidway(*begun);
      for (const FoundFile& file : survey.files) {
        if (survey.ledger.StandingOf(file.id) == Ledger::Standing::kChanged) return ChangedAfterReading(file);
      }
    }
    return "it can go on from there";
  }

  const FolderSettings& settings_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeInspector(const FolderSettings& settings) {
  return std::make_unique<FolderInspector>(settings);
}

}  // namespace levada::folders
