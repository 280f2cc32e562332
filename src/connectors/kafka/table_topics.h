#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "base/result.h"
#include "model/checkpoint.h"
#include "model/table_schema.h"

namespace levada::kafka {

/// The topics that each table's rows have gone to, where columns name them. A truncation has no columns, and
/// must reach them all, so they are saved with the source's checkpoint as one more blob.
class TableTopics {
 public:
  /// Reads the blob, if there is one, and takes it out of `checkpoint`.
  static Result<TableTopics> TakeFrom(Checkpoint& checkpoint);

  void AddTo(Checkpoint& checkpoint);

  void Note(const TableName& table, const std::string& topic);

  [[nodiscard]] std::set<std::string> Of(const TableName& table) const;

 private:
  std::map<TableName, std::set<std::string>> topics_;
  std::shared_ptr<const Blob> blob_;  ///< Null if it is out of date.
};

}  // namespace levada::kafka
