#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/schema/table_def.h"

namespace levada::mysql {

/// What is known of a server's databases and tables at one point of its binlog. A table is known, known to be
/// absent, or uncertain; nothing in here is a guess. Copies share their definitions.
class Catalog {
 public:
  /// `folds_names` is whether the server's lower_case_table_names is set. If so, names are held in lower
  /// case.
  explicit Catalog(bool folds_names = false);

  [[nodiscard]] bool folds_names() const;

  /// `name` as this catalog holds it. The other methods take names in this form.
  [[nodiscard]] TableName Fold(TableName name) const;

  /// Null unless the table is known.
  [[nodiscard]] TableDefPtr Find(const TableName& name) const;

  /// Whether the table is known, or is known to exist though its shape is uncertain.
  [[nodiscard]] bool Exists(const TableName& name) const;

  /// Every table for which Exists holds.
  [[nodiscard]] std::vector<TableName> TableNames() const;

  /// The statement or reason that made the table uncertain; empty if it was simply never seen.
  [[nodiscard]] std::string DoubtAbout(const TableName& name) const;

  void Put(TableDefPtr table);

  /// Makes the table uncertain, even as to whether it exists, until it is created or put again.
  void Doubt(const TableName& name, std::string reason);

  /// The default character set of a database, if that is known.
  [[nodiscard]] std::optional<std::string> DatabaseCharset(const std::string& database) const;
  void SetDatabaseCharset(const std::string& database, std::optional<std::string> charset);

  /// Makes a database and all its tables uncertain.
  void DoubtDatabase(const std::string& database, const std::string& reason);

  /// A versioned, structured form for checkpoints.
  [[nodiscard]] std::string Serialize() const;
  static Result<Catalog> Deserialize(std::string_view text);
};

}  // namespace levada::mysql
