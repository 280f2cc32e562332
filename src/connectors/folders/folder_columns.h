#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "connectors/folders/found_file.h"
#include "formats/avro/schema.h"
#include "formats/decode/added_columns.h"

namespace levada::folders {

/// Makes columns of the folders that a file lies in, as those of a partitioned data set are meant.
class FolderColumns {
 public:
  /// Adds one file's columns to a batch of its records, unless they have their own. Safe on any thread.
  using Adder = std::function<void(ChangeBatch&)>;

  /// A folder `NAME=VALUE` names its own column. Others take those of `names` that are left, in turn, and the
  /// last takes all that are below it too. A column is of integers or dates if all of its values in `files`
  /// print back as they are written, and otherwise of text.
  FolderColumns(std::vector<std::string> names, std::span<const FoundFile> files);

  /// `file` is one of those.
  Result<Adder> For(const FoundFile& file);

 private:
  using Values = std::vector<std::pair<std::string, std::optional<std::string>>>;

  [[nodiscard]] Values ValuesOf(const FoundFile& file) const;

  std::vector<std::string> names_;
  std::map<std::string, avro::TypePtr> types_;  ///< Of those that have a value.
  std::map<std::vector<std::string>, std::shared_ptr<const decode::AddedColumns>> by_names_;
};

}  // namespace levada::folders
