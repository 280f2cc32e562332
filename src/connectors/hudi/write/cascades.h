#pragma once

#include <deque>
#include <map>
#include <set>

#include "base/result.h"
#include "connectors/hudi/write/cascade.h"

namespace levada::hudi {

/// Carries out foreign keys' actions, through every level of children.
///
/// Each costs a scan of the child table, so they are put off and gathered until the commit, or until a change
/// comes whose result would depend on the delay.
class Cascades {
 public:
  /// By their sources' names.
  using Mirrors = std::map<TableName, TableWriter*>;

  /// `mirrors` must outlive this.
  explicit Cascades(const Mirrors& mirrors) : mirrors_(mirrors) {}

  Result<void> Add(const Edits& cascades);

  /// Must precede the applying of other `edits` to their table.
  Result<void> MakeWayFor(TableWriter& writer, const Edits& edits);

  /// Carries out all that was put off.
  Result<void> Settle();

 private:
  using Child = std::pair<TableWriter*, const ForeignKey*>;

  [[nodiscard]] std::vector<Child> ChildrenOf(const TableName& parent) const;
  Cascade& Waiting(TableWriter& child, const ForeignKey& key, Op op);
  void MarkReached(const TableName& table);
  [[nodiscard]] bool ChangesIdentity(const Layout& child, const ForeignKey& key) const;
  [[nodiscard]] bool WouldSettleMidway(const TableName& parent) const;
  Result<bool> DependsOnDelay(TableWriter& writer, const Edits& edits) const;
  Result<void> PassOn(const Cascade& done, const BatchPtr& before, const BatchPtr& after);

  const Mirrors& mirrors_;
  std::deque<Cascade> waiting_;
  std::set<TableName> reached_;  ///< The tables that those may change.
};

}  // namespace levada::hudi
