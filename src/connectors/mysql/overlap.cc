#include "connectors/mysql/overlap.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/capture/cascades.h"

namespace levada::mysql {
namespace {

bool HasPartialImages(const TableRows& rows) {
  return std::ranges::any_of(
      rows.notes, [](const auto& notes) { return notes && std::ranges::any_of(*notes, &Note::is_absent); });
}

class Judge {
 public:
  Judge(const SchemaTracker& tracker, const std::set<TableName>& unkeyed)
      : tracker_(tracker), unkeyed_(unkeyed) {}

  void See(const ChangeBatch& batch) {
    for (const Entry& entry : batch.entries) {
      if (const auto* run = std::get_if<RowRun>(&entry)) See(run->op, batch.tables[run->table]);
      if (const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) See(**change);
    }
  }

  [[nodiscard]] const std::set<TableName>& unrepairable() const { return unrepairable_; }

 private:
  void See(const SchemaChange& change) {
    unrepairable_.insert(change.table);
    if (change.before) unrepairable_.insert(change.before->name);
  }

  void See(Op op, const TableRows& rows) {
    const TableName& name = rows.schema->name;
    if (op < Op::kCascadeDelete) {
      if (rows.schema->key.empty() || unkeyed_.contains(name) ||
          (op == Op::kUpdate && HasPartialImages(rows)))
        unrepairable_.insert(name);
      return;
    }
    // A sink finds the grandchildren through the children, which may have been gone when they were read.
    if (cascaded_.insert(name).second) unrepairable_.insert_range(CapturedDescendants(tracker_, name));
    if (op != Op::kCascadeDelete) unrepairable_.insert(name);
  }

  const SchemaTracker& tracker_;
  const std::set<TableName>& unkeyed_;
  std::set<TableName> cascaded_;
  std::set<TableName> unrepairable_;
};

}  // namespace

Result<std::set<TableName>> FindUnrepairable(Source& source, Bookmark start, const TableFilter& filter,
                                             const std::set<TableName>& unkeyed, SourceRun run) {
  const SchemaTracker tracker(start.catalog, filter, nullptr);
  Judge judge(tracker, unkeyed);
  start.copy = {};
  run.resume_from = start.ToCheckpoint();
  run.once = true;
  run.emit = [&](Parcel parcel) -> Result<void> {
    if (parcel.decode) judge.See(LEVADA_TRY(parcel.decode()));
    return {};
  };
  LEVADA_TRY(source.Read(run));
  return judge.unrepairable();
}

}  // namespace levada::mysql
