#pragma once

#include <map>
#include <mutex>

#include "base/result.h"
#include "model/table_schema.h"

namespace levada::transforms {

/// Remembers which tables have gone to each name in this run, to refuse those that cannot share one. It never
/// changes a result. Safe to call from many threads.
class MergeRegister {
 public:
  /// Notes that rows of `source` go out as `routed`. `merge` says whether they may meet another table's.
  Result<void> Admit(const TableName& source, const SchemaPtr& routed, bool merge);

  /// For a table that was dropped or renamed.
  void Forget(const TableName& source);

 private:
  struct Member {
    SchemaPtr schema;
    bool merge = false;
  };

  std::mutex mutex_;
  std::map<TableName, std::map<TableName, Member>> sources_by_target_;
};

}  // namespace levada::transforms
