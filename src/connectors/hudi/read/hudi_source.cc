#include "connectors/hudi/read/hudi_source.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "connectors/hudi/read/changes.h"
#include "connectors/hudi/read/source_inspector.h"
#include "model/streamer_checkpoint.h"

namespace levada::hudi {
namespace {

/// From the size of its base files.
std::optional<std::uint64_t> EstimateRows(const Table& table) {
  if (table.bytes_per_row == 0) return std::nullopt;
  double bytes = 0;
  for (const auto& [id, group] : table.groups) {
    if (group.is_live()) bytes += static_cast<double>(group.slices.back().base_bytes);
  }
  return static_cast<std::uint64_t>(bytes / table.bytes_per_row);
}

/// One call of Source::Read.
class Reading {
 public:
  Reading(const Storage& storage, const SourceSettings& settings, const SourceRun& run)
      : storage_(storage),
        settings_(settings),
        run_(run),
        log_(std::make_shared<const std::string>(settings.path)) {}

  Result<void> Run() {
    if (run_.resume_from) position_ = LEVADA_TRY(Position::From(*run_.resume_from));
    RoundPacer pacer(settings_.rounds, settings_.interval);
    for (bool is_first = true;; is_first = false) {
      const Timeline timeline = LEVADA_TRY(Table::ReadTimeline(storage_, settings_.path));
      run_.progress.Connected();
      const bool has_news = position_ ? !position_->Unread(timeline).empty() || !position_->IsOn(timeline)
                                      : !timeline.Commits().empty();
      const Haul haul =
          is_first || has_news ? LEVADA_TRY(CatchUp(OrderFromEnd(timeline, 0))) : Haul::kNothing;
      if (settings_.rounds.is_on() && haul != Haul::kNothing) LEVADA_TRY(Reach());
      if (haul != Haul::kPart) run_.progress.Behind({0, Backlog::Unit::kCommits});
      if (run_.once) return {};
      if (is_first) log::Info("following the commits of {}", settings_.path);
      if (!settings_.rounds.is_on()) {
        LEVADA_TRY(Pause(settings_.interval, run_.stop));
      } else if (!pacer.AwaitNext(haul, run_.stop)) {
        return {};
      }
    }
  }

 private:
  using Haul = RoundPacer::Haul;

  /// Reads the commits up to the Event::order `last`. A listing may miss a file that is made while it runs
  /// and show a later one, so only those count that an earlier listing has vouched for.
  Result<Haul> CatchUp(const std::string& last) {
    const std::unique_ptr<Table> table = LEVADA_TRY(Table::OpenToRead(storage_, settings_.path));
    was_empty_ = was_empty_ || last.empty();
    if (!position_ && last.empty()) return Haul::kNothing;
    const bool is_new = !position_;
    if (is_new) position_ = LEVADA_TRY(Start(table->timeline, last));
    LEVADA_TRY(position_->Check(*table));
    if (!table->fields) return Haul::kNothing;

    const TableName name{.table = settings_.table.empty() ? table->layout.name : settings_.table};
    const auto shape = LEVADA_TRY(RowShape::Of(*table, name, settings_.meta_columns));
    if (!shape_ || shape_->schema()->columns != shape->schema()->columns) shape_ = shape;
    const ChangeReader reader(*table, std::bind_front(&Reading::Emit, this));
    const auto pass = [this] { return settings_.rounds.is_on() ? Result<void>() : Reach(); };
    const bool has_begun = is_new || position_->copied;
    if (position_->copied) {
      run_.progress.WillCopy(name, EstimateRows(*table));
      LEVADA_TRY(reader.Copy(*position_, pass));
      run_.progress.Copied(name);
    } else if (is_new) {
      LEVADA_TRY(pass());
    }
    std::int64_t commits = 0;
    const std::vector<Event> unread = position_->Unread(table->timeline);
    for (const Event& commit : unread) {
      run_.progress.Behind({unread.size() - static_cast<std::size_t>(commits), Backlog::Unit::kCommits});
      if (commit.order() > last) break;
      if (commits > 0 && commits == settings_.rounds.size) return Haul::kPart;
      LEVADA_TRY(reader.ReadCommit(*position_, commit, settings_.deletes == OnDelete::kFollow));
      position_->Add(commit, table->timeline);
      LEVADA_TRY(pass());
      ++commits;
    }
    return has_begun || commits > 0 ? Haul::kAll : Haul::kNothing;
  }

  Result<Position> Start(const Timeline& timeline, const std::string& last) const {
    std::string start = settings_.start;
    if (run_.resume_from && run_.resume_from->splits.contains(kStreamerSplit)) {
      if (const std::string& text = run_.resume_from->splits.at(kStreamerSplit); !text.empty()) start = text;
    }
    const bool is_latest = start == "latest" || start == "latest_commit";
    return Position::AtStart(timeline, is_latest && was_empty_ ? "snapshot" : start, last);
  }

  Result<void> Emit(Op op, const Rows& rows, const RowShape::Place& place) const {
    if (run_.stop.stop_requested()) return Stopped();
    if (rows.size() == 0) return {};
    const RowRun changes{
        .op = op,
        .changes = static_cast<std::uint32_t>(rows.size()),
        .origin = {.log = log_,
                   .is_record = settings_.deletes == OnDelete::kIgnore,
                   .time = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now())}};
    const std::size_t columns = shape_->schema()->columns.size();
    return run_.emit(
        {.decode = [shape = shape_, rows, place, changes]() -> Result<ChangeBatch> {
           return ChangeBatch{
               {LEVADA_TRY(shape->Convert(rows, place).While("reading {}", *changes.origin.log))}, {changes}};
         },
         .weight = (3 * rows.bytes()) + (rows.size() * (run_.sink.WrappingOf(columns) + (16 * columns)))});
  }

  [[nodiscard]] Result<void> Reach() const {
    return run_.emit({.checkpoint = [position = *position_] { return position.Save(); }});
  }

  const Storage& storage_;
  const SourceSettings& settings_;
  const SourceRun& run_;
  const std::shared_ptr<const std::string> log_;
  std::optional<Position> position_;  ///< Empty until the table has a commit.
  std::shared_ptr<const RowShape> shape_;
  bool was_empty_ = false;
};

class HudiSource final : public Source {
 public:
  HudiSource(Storage storage, SourceSettings settings)
      : storage_(std::move(storage)), settings_(std::move(settings)) {}

  Result<void> Read(const SourceRun& run) override { return Reading(storage_, settings_, run).Run(); }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return InspectSource(storage_, settings_);
  }

 private:
  const Storage storage_;
  const SourceSettings settings_;
};

}  // namespace

std::unique_ptr<Source> MakeSource(Storage storage, SourceSettings settings) {
  return std::make_unique<HudiSource>(std::move(storage), std::move(settings));
}

}  // namespace levada::hudi
