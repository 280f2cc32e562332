#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/shared_map.h"
#include "databases/mysql/schema/table_def.h"

namespace levada::mysql {

/// Why a MariaDB table WITH SYSTEM VERSIONING is always uncertain.
inline constexpr std::string_view kSystemVersionedDoubt =
    "it is system-versioned, so its history is logged among its rows and its deletes as updates";

/// What is known of a server's databases and tables at one point of its binlog. A table is known, known to be
/// absent, or uncertain; nothing in here is a guess. Each batch in flight may hold a copy, so copies are
/// cheap.
class Catalog {
 public:
  enum class Presence : std::uint8_t {
    kUnknown,
    kAbsent,
    kPresent,
    kSequence,  ///< A MariaDB sequence, which is logged as rows of a table but holds none of the user's.
  };

  /// All that is known of one table's name.
  struct Entry {
    Presence presence = Presence::kUnknown;
    TableDefPtr table;  ///< Null unless it is present and its shape is known.
    std::string doubt;

    bool operator==(const Entry&) const = default;
  };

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

  [[nodiscard]] Entry Lookup(const TableName& name) const;
  void Set(const TableName& name, Entry entry);

  /// The known tables that have a foreign key to `parent`.
  [[nodiscard]] std::vector<TableDefPtr> ChildrenOf(const TableName& parent) const;

  /// The default character set of a database, if that is known.
  [[nodiscard]] std::optional<std::string> DatabaseCharset(const std::string& database) const;
  void SetDatabaseCharset(const std::string& database, std::optional<std::string> charset);

  /// Makes a database and all its tables uncertain.
  void DoubtDatabase(const std::string& database, const std::string& reason);

  [[nodiscard]] Presence DatabasePresence(const std::string& database) const;

  /// Records that a database exists. `complete` is whether any table of it that is not put here is absent.
  void AddDatabase(const std::string& database, bool complete);

  /// Records that a database is absent, and returns the tables that it was known to hold.
  std::vector<std::pair<TableName, Entry>> DropDatabase(const std::string& database);

  /// Records that any database not added here is absent.
  void SetComplete() { complete_ = true; }

  /// A session's temporary table hides the real one of that name from it. Only a session that logs
  /// statements, not rows, logs these.
  [[nodiscard]] bool IsTemporary(std::uint32_t session, const TableName& name) const;
  void SetTemporary(std::uint32_t session, const TableName& name, bool exists);

  /// A versioned, structured form for checkpoints.
  [[nodiscard]] std::string Serialize() const;
  static Result<Catalog> Deserialize(std::string_view text);

 private:
  struct Database {
    Presence presence = Presence::kUnknown;
    bool complete = false;  ///< A table with no entry is absent, not unknown.
    std::optional<std::string> charset;
    std::string doubt;  ///< About the tables with no entry.
    SharedMap<Entry> tables;

    [[nodiscard]] Entry Unlisted() const;
  };

  [[nodiscard]] const Database& FindDatabase(const std::string& database) const;
  Database& EditDatabase(const std::string& database);

  bool folds_names_;
  bool complete_ = false;
  SharedMap<Database> databases_;
  std::set<std::pair<std::uint32_t, TableName>> temporaries_;
};

}  // namespace levada::mysql
