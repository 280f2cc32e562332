#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "connectors/sql/sink/settings.h"
#include "connectors/sql/sink/sheet.h"
#include "model/change_batch.h"

/// A batch as the steps that a sink takes, one after another.
namespace levada::sql {

struct Edit {
  Op op = Op::kRead;
  std::uint32_t image = 0;  ///< The first of those that it has.

  [[nodiscard]] std::uint32_t last_image() const { return image + ImagesPerChange(op) - 1; }
};

/// Changes to one table: all of them cascades, or none.
struct Edits {
  TableName target;
  SchemaPtr source;
  bool are_records = false;
  std::shared_ptr<Sheet> sheet;
  std::vector<Edit> list;
  Origin origin;  ///< Of the first.

  [[nodiscard]] bool are_cascades() const { return list.front().op >= Op::kCascadeDelete; }
};

using Renames = std::vector<std::pair<std::string, std::string>>;

/// A table has this shape now.
struct Reshape {
  SchemaPtr source;
  Renames renamed_columns;
  bool is_told = false;  ///< The source told of a change, so a column that is not there was dropped.
};

struct RenameTable {
  TableName from;
  TableName to;
};

struct DropTable {
  TableName table;
};

struct EmptyTable {
  TableName table;
};

/// Tables have the source's names, but for Edits::target.
using Step = std::variant<Edits, Reshape, RenameTable, DropTable, EmptyTable>;

/// Why an image cannot be written, or else nothing.
using Judge = std::function<std::string(Row image)>;

/// The judge of the edits that have the same target and source as these.
using Judges = std::function<Result<Judge>(const Edits& edits)>;

/// With `judges`, the rows that they turn away go to the batch's rejects.
Result<std::vector<Step>> ScriptOf(ChangeBatch& batch, const SinkSettings& settings, const Judges& judges);

}  // namespace levada::sql
