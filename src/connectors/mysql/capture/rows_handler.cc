#include "connectors/mysql/capture/rows_handler.h"

#include <algorithm>

#include "databases/mysql/client/wire.h"

namespace levada::mysql {
namespace {

Op OpOf(Record::Kind kind) {
  if (kind == Record::Kind::kInsert) return Op::kCreate;
  return kind == Record::Kind::kDelete ? Op::kDelete : Op::kUpdate;
}

/// Whether the event's first image, which for an update is the before image, leaves out any column.
bool IsPartial(std::string_view rows) {
  ByteReader in(rows);
  std::uint64_t missing = ReadPacked(in);
  for (const unsigned char bits : in.Bytes((missing + 7) / 8))
    missing -= std::min<std::uint64_t>(missing, std::popcount(bits));
  return missing > 0;
}

/// A sink follows a cascade through its own rows, so it cannot follow one through a table that it does not
/// have.
bool IsUnfollowable(const Reached& reached, const SchemaTracker& tracker) {
  return reached.through && !tracker.IsCaptured(*reached.through);
}

class RowsEvent {
 public:
  RowsEvent(const Record& record, const RowPlanPtr& plan, const SchemaTracker& tracker, ChangeStream& stream)
      : record_(record),
        plan_(plan),
        tracker_(tracker),
        stream_(stream),
        rows_{OpOf(record.kind), record.kind == Record::Kind::kPartialUpdate, record.bytes},
        cascades_(LeavesOutCascades(record, *plan)) {}

  Result<void> Handle() {
    if (!plan_->captured && !cascades_) return {};
    if (!plan_->decoder) {
      return stream_.Gap(
          Affected(),
          Fail(ErrorKind::kBadData, "the columns of {} are not known: {}", plan_->name, plan_->doubt)
              .Hint("{}with binlog_row_metadata = FULL the binlog names them",
                    stream_.copier() == nullptr ? "give its CREATE TABLE in the schema option; " : ""));
    }
    if (cascades_) LEVADA_TRY(ReportUnknownChildren());
    if (NeedsValues()) return HandleDecoded(*plan_->decoder);
    if (!stream_.quiet()) stream_.Changes().AddRows(plan_, rows_, stream_.OriginOf(record_), cascades_);
    return {};
  }

 private:
  /// The captured tables that lose changes if this event cannot be read.
  [[nodiscard]] std::vector<TableName> Affected() const {
    std::vector<TableName> tables =
        cascades_ ? CapturedDescendants(tracker_, plan_->name) : std::vector<TableName>();
    if (plan_->captured) tables.push_back(plan_->name);
    return tables;
  }

  Result<void> ReportUnknownChildren() {
    for (const auto& [child, doubt] : plan_->cascades.unknown) {
      std::vector<TableName> tables = CapturedDescendants(tracker_, child);
      if (tracker_.IsCaptured(child)) tables.push_back(child);
      LEVADA_TRY(stream_.Gap(
          tables,
          Fail(ErrorKind::kBadData, "a change to {} may cascade to {}, whose foreign keys are not known: {}",
               plan_->name, child, doubt)));
    }
    return {};
  }

  [[nodiscard]] bool NeedsValues() const {
    if (stream_.IsCopying(plan_->name) || ((cascades_ || rows_.partial_json) && IsPartial(rows_.bytes)))
      return true;
    const auto needs_care = [this](const Reached& reached) {
      return stream_.IsCopying(reached.table) || (reached.through && stream_.IsCopying(*reached.through)) ||
             IsUnfollowable(reached, tracker_);
    };
    return cascades_ && std::ranges::any_of(plan_->cascades.actions, [&](const Cascade& cascade) {
             return cascade.cause == rows_.op && std::ranges::any_of(cascade.reach, needs_care);
           });
  }

  Result<void> HandleDecoded(const BinlogDecoder& decoder) {
    Result<TableRows> decoded = decoder.Decode({&rows_, 1});
    if (!decoded) return stream_.Gap(Affected(), std::move(decoded).error());
    KeyedRows images{*decoded, *decoded};
    const RowRun run{.op = rows_.op, .changes = rows_.changes, .origin = stream_.OriginOf(record_)};

    std::vector<RowRun> passed;
    if (stream_.IsCopying(plan_->name)) {
      if (plan_->stored_decoder) images.stored = LEVADA_TRY(plan_->stored_decoder->Decode({&rows_, 1}));
      passed = LEVADA_TRY(stream_.copier()->Sift({plan_->table, plan_->schema}, images, run));
    } else if (plan_->captured) {
      passed = {run};
    }

    ChangeBatch batch{.tables = {images.rows}};
    const auto cascades = cascades_ ? std::span(plan_->cascades.actions) : std::span<const Cascade>();
    Result<std::vector<bool>> set_off =
        AppendWithCascades(run, passed, cascades, AddCascadeTables(0, cascades, batch), batch);
    if (set_off) {
      for (std::size_t i = 0; i < cascades.size(); ++i) {
        if ((*set_off)[i]) LEVADA_TRY(ReportUnfollowable(cascades[i]));
      }
    } else {
      LEVADA_TRY(stream_.Gap(CapturedDescendants(tracker_, plan_->name), set_off.error()));
      batch.entries.assign(passed.begin(), passed.end());
    }

    // Before any truncation that a restarted copy adds.
    if (!stream_.quiet() && !batch.entries.empty())
      stream_.Changes().AddDecoded(std::move(batch), decoder.Weigh(rows_, plan_->wrapping));
    for (std::size_t i = 0; set_off && i < cascades.size(); ++i) {
      if ((*set_off)[i]) TellCopier(cascades[i]);
    }
    return {};
  }

  Result<void> ReportUnfollowable(const Cascade& cascade) {
    for (const Reached& reached : cascade.reach) {
      if (!reached.through || !IsUnfollowable(reached, tracker_)) continue;
      LEVADA_TRY(stream_.Gap(
          {&reached.table, 1},
          Fail(ErrorKind::kConfig, "a change to {} cascades to {} through {}, which is not captured",
               plan_->name, reached.table, *reached.through)
              .Hint("add {} to tables", *reached.through)));
    }
    return {};
  }

  void TellCopier(const Cascade& cascade) {
    Copier* copier = stream_.copier();
    if (copier == nullptr) return;
    for (const Reached& reached : cascade.reach) {
      copier->Disturbed(reached.table);
      // The sink has rows that this changes, but not all of the rows that lead to them; or the change moves
      // rows between what is copied and what is not.
      const bool misses = (reached.through && copier->IsCopying(*reached.through)) ||
                          (reached.moves_keys && copier->IsCopying(reached.table));
      if (misses && !stream_.quiet() && copier->HasDelivered(reached.table))
        copier->Restart(reached.table, true);
    }
  }

  const Record& record_;
  const RowPlanPtr& plan_;
  const SchemaTracker& tracker_;
  ChangeStream& stream_;
  EventRows rows_;
  bool cascades_;
};

}  // namespace

bool LeavesOutCascades(const Record& record, const RowPlan& plan) {
  return plan.may_cascade && record.kind != Record::Kind::kInsert &&
         (record.flags & (Record::kNoForeignKeyChecks | Record::kCascadesLogged)) == 0;
}

Result<void> HandleRows(const Record& record, const RowPlanPtr& plan, const SchemaTracker& tracker,
                        ChangeStream& stream) {
  return RowsEvent(record, plan, tracker, stream).Handle();
}

}  // namespace levada::mysql
