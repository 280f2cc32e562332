#pragma once

#include <cstdint>

#include "base/result.h"
#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/statement.h"
#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// Where a statement comes from, which decides how far it is believed.
enum class Provenance : std::uint8_t {
  kBinlog,  ///< It ran, but may have done nothing.
  kScript,  ///< It says what there is.
};

/// Whether a CREATE made something, did nothing, or may have done either.
enum class Creation : std::uint8_t { kDone, kIdle, kEither };

/// Says how far the server did what a statement's text says. Ask before the statement is applied to the
/// catalog.
class StatementJudge {
 public:
  using Presence = Catalog::Presence;

  /// `statement` and `catalog` must outlive it.
  StatementJudge(const Statement& statement, Provenance provenance, const Catalog& catalog)
      : statement_(statement), provenance_(provenance), catalog_(catalog) {}

  /// What a CREATE ... IF NOT EXISTS did, if the object was `before`. MySQL 8 gives a transaction id to one
  /// that made something, provided that it is `atomic`: a database, or a table of InnoDB.
  [[nodiscard]] Creation CreationOf(Presence before, bool atomic) const;
  [[nodiscard]] Creation CreationOfTable(const TableName& name, const TableChange& change) const;

  /// For a CREATE TABLE that the server wrote itself. Fails if a label may not be the one that the table has.
  [[nodiscard]] Result<void> CheckRestatedLabels(const TableName& name, const TableChange& change) const;

  /// MariaDB and older MySQL treat foreign keys differently when they alter a table in place and when they
  /// copy it, and the log does not say which they chose. Fails if that matters to `change`.
  [[nodiscard]] Result<void> CheckForeignKeys(const TableName& name, const TableChange& change) const;

 private:
  const Statement& statement_;
  Provenance provenance_;
  const Catalog& catalog_;
};

}  // namespace levada::mysql
