#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/store/arrow_calls.h"
#include "connectors/hudi/write/columns.h"
#include "model/change_batch.h"

namespace levada::hudi {

struct Edit {
  Op op = Op::kRead;
  std::uint32_t image = 0;  ///< Its first.

  /// The image that it leaves in the table, unless it is a deletion.
  [[nodiscard]] std::uint32_t last_image() const { return image + ImagesPerChange(op) - 1; }
};

/// Changes to one table, in their order. Either all are cascades of one kind, or none is.
struct Edits {
  SchemaPtr source;
  bool are_records = false;
  BatchPtr images;  ///< In stored types.
  std::vector<Edit> list;

  /// By column, which images say nothing of it. Only columns that some image leaves out are here.
  std::map<std::string, std::vector<bool>> absent;

  [[nodiscard]] bool are_cascades() const { return list.front().op >= Op::kCascadeDelete; }
};

using Step = std::variant<Edits, Truncate, std::shared_ptr<const SchemaChange>>;

/// What a batch asks of the tables.
struct Script {
  std::vector<Step> steps;
  std::size_t bytes = 0;
};

/// Gathers each table's changes into as few steps as keep the result the same. A record that lacks a key or
/// an ordering value that the settings name becomes a reject if `may_reject`, and otherwise an error.
Result<Script> ScriptOf(ChangeBatch& batch, const RowConverter& converter, const Settings& settings,
                        bool may_reject);

}  // namespace levada::hudi
