#include "connectors/folders/reading.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "connectors/folders/folder.h"
#include "connectors/folders/folder_columns.h"
#include "connectors/folders/ledger.h"
#include "connectors/folders/standing.h"
#include "formats/decode/decoding_source.h"
#include "model/streamer_checkpoint.h"

namespace levada::folders {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kMostWarnings = 20;

/// How long a `once` run waits between looks at files that may still be written to.
constexpr milliseconds kSettlingStep{200};

/// Takes a file that would be read now, which then counts as read.
using Deferral = std::function<void(DueFile)>;

/// One call of Source::Read.
class Reading {
 public:
  Reading(const FolderSettings& settings, const SourceRun& run, Folder folder, Ledger ledger,
          StreamerPosition streamer, Deferral defer)
      : settings_(settings),
        run_(run),
        folder_(std::move(folder)),
        ledger_(std::move(ledger)),
        streamer_(std::move(streamer)),
        defer_(std::move(defer)) {}

  Result<void> Run() {
    LEVADA_TRY(Prepare());
    log::Info("reading files in {}", folder_.root());
    RoundPacer pacer(settings_.rounds, settings_.rescan);
    while (!run_.stop.stop_requested()) {
      std::vector<FoundFile> files = LEVADA_TRY(Look());
      if (settings_.rounds.is_on()) {
        const Haul haul = LEVADA_TRY(ReadRound(std::move(files)));
        if (!run_.once && !pacer.AwaitNext(haul, run_.stop)) break;
      } else {
        LEVADA_TRY(ReadAll(files));
        if (!run_.once) LEVADA_TRY(Pause(settings_.rescan, run_.stop));
      }
      if (run_.once) break;
    }
    return {};
  }

  Result<void> ReadOnly(std::span<const DueFile> files) {
    LEVADA_TRY(Prepare());
    if (settings_.has_folder_columns)
      folder_columns_.emplace(settings_.folder_names, LEVADA_TRY(folder_.List(true)));
    for (const auto& [file, skip] : files) {
      if (LEVADA_TRY(folder_.StateOf(file, {})) == Folder::State::kUnfinished) {
        return Fail(ErrorKind::kFailed, "{} changed or went after the job had listed it", file.path)
            .Hint("run the job again");
      }
      LEVADA_TRY(ReadFile(file, skip));
    }
    return Emit({}, true);
  }

 private:
  using Haul = RoundPacer::Haul;

  Result<void> Prepare() {
    context_.settings = LEVADA_TRY(settings_.decoding.Load());
    context_.table = {.table = settings_.table.empty() ? folder_.name() : settings_.table};
    context_.text = settings_.text;
    context_.stop = run_.stop;
    if (const auto format = settings_.decoding.format(); format && format != decode::Format::kJson) {
      context_.changes = LEVADA_TRY(decode::MakeDecoder(*format, context_.settings, run_.resume_from));
    } else {
      context_.inferred = LEVADA_TRY(decode::InferredTypes::From(run_.resume_from));
    }
    return {};
  }

  /// Lists the files, and brings the ledger up to date with them.
  Result<std::vector<FoundFile>> Look() {
    std::vector<FoundFile> files = LEVADA_TRY(folder_.List(run_.once));
    run_.progress.Connected();
    if (settings_.has_folder_columns) folder_columns_.emplace(settings_.folder_names, files);
    if (streamer_.is_foreign()) {
      for (const FoundFile& file : files) {
        if (streamer_.Covers(file)) ledger_.Finish(file.id);
      }
      streamer_.Advance({}, {});
      LEVADA_TRY(Emit({}));
    }
    TellWaiting(
        std::ranges::count_if(files, [this](const FoundFile& f) { return Waits(settings_, ledger_, f); }));
    if (const std::optional<Ledger::Progress> begun = ledger_.begun()) {
      const auto file = std::ranges::find(files, begun->id, &FoundFile::id);
      if (file != files.end()) {
        LEVADA_TRY(ReadFile(*file, begun->records));
      } else {
        LEVADA_TRY(GiveUp(*begun));
      }
    }
    if (ledger_.NoteGone(files)) LEVADA_TRY(Emit({}));
    return files;
  }

  Result<void> ReadAll(const std::vector<FoundFile>& files) {
    for (const FoundFile& file : files) {
      if (run_.stop.stop_requested()) break;
      if (LEVADA_TRY(IsWanted(file)) && LEVADA_TRY(IsFinished(file))) LEVADA_TRY(ReadFile(file, 0));
    }
    return {};
  }

  Result<Haul> ReadRound(std::vector<FoundFile> files) {
    const bool by_folder = settings_.streamer.form == StreamerPosition::Form::kFolder;
    if (by_folder)
      std::ranges::sort(files, {}, [](const FoundFile& f) { return std::pair(TopFolderOf(f), f.name()); });
    std::vector<const FoundFile*> read;
    std::vector<const FoundFile*> waiting;
    const FoundFile* first = nullptr;
    std::int64_t bytes = 0;
    bool is_full = false;
    for (const FoundFile& file : files) {
      if (run_.stop.stop_requested()) return Stopped();
      if (!LEVADA_TRY(IsWanted(file))) {
        read.push_back(&file);
        continue;
      }
      if (first != nullptr) {
        is_full |= settings_.rounds.size > 0 && bytes + file.size > settings_.rounds.size;
        is_full |= by_folder && TopFolderOf(file) != TopFolderOf(*first);
      }
      if (is_full || !LEVADA_TRY(IsFinished(file))) {
        waiting.push_back(&file);
        continue;
      }
      if (first == nullptr) {
        first = &file;
        // The schema may have grown, and so may that of a later step.
        context_.settings = LEVADA_TRY(settings_.decoding.Load());
        context_.shapes.Forget();
      }
      LEVADA_TRY(ReadFile(file, 0));
      bytes += file.size;
      read.push_back(&file);
    }
    streamer_.Advance(read, waiting);
    LEVADA_TRY(Emit({}, true));
    if (is_full && run_.once) log::Info("the round is full, and more files wait for the next run");
    if (first == nullptr) return Haul::kNothing;
    return is_full ? Haul::kPart : Haul::kAll;
  }

  Result<void> GiveUp(const Ledger::Progress& begun) {
    if (settings_.changed == OnChange::kStop) return LostMidway(begun);
    log::Warn("{}", LostMidway(begun).message());
    ledger_.Finish(begun.id);
    return Emit({});
  }

  Result<bool> IsWanted(const FoundFile& file) {
    if (ledger_.StandingOf(file.id) == Ledger::Standing::kRead) return false;
    if (Waits(settings_, ledger_, file)) return true;
    if (KindOf(settings_, file) == FileKind::kUnknown) {
      if (folder_.is_one_file()) return UnknownKind(file);
      WarnOnce(file, UnknownKind(file).message() + ", so it is passed over; the option format would say");
    } else if (settings_.changed == OnChange::kStop) {
      return ChangedAfterReading(file);
    }
    return false;
  }

  /// A `once` run waits for a file that is only young, but not for one that is still being written.
  Result<bool> IsFinished(const FoundFile& file) {
    Folder::State state = LEVADA_TRY(folder_.StateOf(file, settings_.settle));
    while (state == Folder::State::kYoung && run_.once) {
      LEVADA_TRY(Pause(kSettlingStep, run_.stop));
      state = LEVADA_TRY(folder_.StateOf(file, settings_.settle));
    }
    if (state == Folder::State::kUnfinished && run_.once) {
      WarnOnce(file, file.path + " is still being written, and waits for the next run");
    }
    return state == Folder::State::kFinished;
  }

  void WarnOnce(const FoundFile& file, std::string_view message) {
    if (warned_.size() == kMostWarnings || !warned_.insert(file.id.name).second) return;
    log::Warn("{}{}", message,
              warned_.size() == kMostWarnings ? " (further such files will not be named)" : "");
  }

  void TellWaiting(std::uint64_t files) {
    waiting_ = files;
    run_.progress.Behind({files, Backlog::Unit::kFiles});
  }

  /// Each portion is held until the next comes, so that the last one's checkpoint says that the file is done.
  Result<void> ReadFile(const FoundFile& file, std::uint64_t skip) {
    if (defer_) {
      defer_({file, skip});
      ledger_.Finish(file.id);
      return Emit({});
    }
    log::Debug("reading {}", file.path);
    if (folder_columns_) add_columns_ = LEVADA_TRY(folder_columns_->For(file).While("{}", file.path));
    const std::shared_ptr<WatchedFile> input = LEVADA_TRY(folder_.Open(file));
    const decode::RawRecords origin{
        .table = context_.table,
        .origin = {.log = std::make_shared<const std::string>(file.path), .time = file.time},
        .unit = "record"};
    Portion held{.end = skip};
    const auto release = [&]() -> Result<void> {
      if (!held.fill) return {};
      ledger_.Advance({file.id, file.path, held.end});
      return Emit(std::move(held));
    };
    const auto hold = [&](Portion next) -> Result<void> {
      LEVADA_TRY(release());
      held = std::move(next);
      return run_.stop.stop_requested() ? Stopped() : Result<void>();
    };
    Result<void> read =
        ReadRecords(KindOf(settings_, file),
                    {.context = context_, .file = input, .origin = origin, .skip = skip, .emit = hold});
    if (const std::optional<Error> fault = input->fault()) return *fault;

    if (!read) {
      if (read.error().kind() != ErrorKind::kBadData) return read;
      LEVADA_TRY(release());
      Error damage = std::move(read).error();
      if (!context_.settings.keeps_rejects) return std::move(damage).While("{}", file.path);
      damage = std::move(damage).While("the file is passed over from here");
      held.fill = [origin, damage, place = held.end + 1](decode::BatchBuilder& batch) {
        return batch.TurnAway(origin, {.place = place}, damage);
      };
    }
    ledger_.Finish(file.id);
    LEVADA_TRY(Emit(std::move(held)));
    if (waiting_ > 0) TellWaiting(waiting_ - 1);
    return {};
  }

  std::move_only_function<Checkpoint()> SavePosition(bool ends_round) {
    return [scheme = settings_.scheme, saved = ledger_.Save(), types = context_.inferred.blob(),
            streamers = ends_round ? std::optional(streamer_.text()) : std::nullopt] {
      Checkpoint checkpoint = saved();
      checkpoint.source = scheme;
      if (types) checkpoint.blobs[std::string(decode::InferredTypes::kBlobName)] = types;
      if (streamers) checkpoint.splits[kStreamerSplit] = *streamers;
      return checkpoint;
    };
  }

  Result<void> Emit(Portion portion, bool ends_round = false) {
    const bool has_checkpoint = ends_round || !settings_.rounds.is_on();
    if (!has_checkpoint && !portion.fill) return {};
    Parcel parcel{.checkpoint = has_checkpoint ? SavePosition(ends_round) : nullptr,
                  .weight = (3 * portion.bytes) + (portion.records * (run_.sink.WrappingOf(portion.columns) +
                                                                      (16 * portion.columns)))};
    auto decode = [fill = std::move(portion.fill), add_columns = add_columns_,
                   keeps = context_.settings.keeps_rejects]() mutable -> Result<ChangeBatch> {
      decode::BatchBuilder batch(keeps);
      if (fill) LEVADA_TRY(fill(batch));
      ChangeBatch decoded = LEVADA_TRY(std::move(batch).Finish());
      if (add_columns) add_columns(decoded);
      return decoded;
    };
    if (context_.changes) {
      // Its error already names the record, and is no damage to the file.
      if (Result<void> decoded = decode::Schedule(*context_.changes, std::move(decode), parcel); !decoded) {
        return std::move(decoded).error().As(ErrorKind::kFailed);
      }
    } else {
      parcel.decode = std::move(decode);
    }
    return run_.emit(std::move(parcel));
  }

  const FolderSettings& settings_;
  const SourceRun& run_;
  Folder folder_;
  Ledger ledger_;
  StreamerPosition streamer_;
  const Deferral defer_;  ///< Empty unless the files are only listed.
  std::optional<FolderColumns> folder_columns_;
  FolderColumns::Adder add_columns_;  ///< For the file that is being read.
  ReadContext context_;
  std::set<std::uint64_t> warned_;
  std::uint64_t waiting_ = 0;
};

Result<void> Walk(const FolderSettings& settings, const SourceRun& run, Deferral defer) {
  Ledger ledger = LEVADA_TRY(Ledger::From(run.resume_from));
  StreamerPosition streamer = LEVADA_TRY(StreamerPosition::From(settings.streamer, run.resume_from));
  Folder folder = LEVADA_TRY(Folder::Reach(settings.location));
  return Reading(settings, run, std::move(folder), std::move(ledger), std::move(streamer), std::move(defer))
      .Run();
}

}  // namespace

Result<void> ReadFolder(const FolderSettings& settings, const SourceRun& run) {
  return Walk(settings, run, nullptr);
}

Result<DueFiles> ListDue(const FolderSettings& settings, SourceRun run) {
  DueFiles due{.end = run.resume_from.value_or(Checkpoint())};
  std::move_only_function<Checkpoint()> last;
  run.once = true;
  run.emit = [&](Parcel parcel) -> Result<void> {
    if (parcel.checkpoint) last = std::move(parcel.checkpoint);
    return {};
  };
  LEVADA_TRY(Walk(settings, run, [&](DueFile file) { due.files.push_back(std::move(file)); }));
  if (last) due.end = last();
  return due;
}

Result<void> ReadDue(const FolderSettings& settings, const SourceRun& run, std::span<const DueFile> files) {
  return Reading(settings, run, LEVADA_TRY(Folder::Reach(settings.location)), {}, {}, nullptr)
      .ReadOnly(files);
}

}  // namespace levada::folders
