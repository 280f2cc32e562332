#include "databases/mysql/schema/statement_judge.h"

#include <algorithm>
#include <string>

#include "databases/mysql/schema/labels.h"
#include "databases/mysql/schema/table_editor.h"

namespace levada::mysql {

Creation StatementJudge::CreationOf(Presence before, bool atomic) const {
  if (provenance_ == Provenance::kScript)
    return before == Presence::kPresent ? Creation::kIdle : Creation::kDone;
  if (statement_.has_xid) return Creation::kDone;
  if (before == Presence::kPresent || (atomic && statement_.version.IsMySqlAtLeast(80000)))
    return Creation::kIdle;
  return before == Presence::kAbsent ? Creation::kDone : Creation::kEither;
}

Creation StatementJudge::CreationOfTable(const TableName& name, const TableChange& change) const {
  // MariaDB does not log one that does nothing, and no server logs such a CREATE TABLE ... SELECT.
  const bool with_rows = change.has_query || statement_.sql.ends_with(" START TRANSACTION");
  if (provenance_ == Provenance::kBinlog && (statement_.version.mariadb || with_rows)) return Creation::kDone;
  const TableDefPtr original = change.like ? catalog_.Find(*change.like) : nullptr;
  const std::string& engine = original ? original->engine : change.engine;
  return CreationOf(catalog_.Lookup(name).presence,
                    engine == kDefaultEngine || (engine.empty() && !change.like));
}

Result<void> StatementJudge::CheckRestatedLabels(const TableName& name, const TableChange& change) const {
  const std::string table_charset = change.default_charset.name.empty()
                                        ? catalog_.DatabaseCharset(name.database).value_or("")
                                        : change.default_charset.name;
  for (const ColumnChange& clause : change.columns) {
    const ColumnDef& column = clause.spec.column;
    const std::string& charset = column.charset.empty() ? table_charset : column.charset;
    const auto is_suspect = [&](const ColumnSpec::Label& label) {
      return label.is_bytes || MayBeGarbled(label.text, charset);
    };
    if (std::ranges::any_of(clause.spec.labels, is_suspect)) {
      return Fail(ErrorKind::kBadData, "the server may have garbled the labels of {}", column.name);
    }
  }
  return {};
}

Result<void> StatementJudge::CheckForeignKeys(const TableName& name, const TableChange& change) const {
  if (statement_.version.IsMySqlAtLeast(80016)) return {};
  const auto has_two_names = [this](const ForeignKeySpec& spec) {
    return !spec.index_name.empty() && spec.index_name != spec.key.name &&
           !(statement_.version.mariadb && spec.key.name.empty());
  };
  if (!statement_.foreign_key_checks && std::ranges::any_of(change.foreign_keys, has_two_names)) {
    return Fail(ErrorKind::kBadData, "the name of its new foreign key is not known");
  }
  const TableDefPtr table = catalog_.Find(name);
  const bool has_keys = !change.foreign_keys.empty() || (table && !table->foreign_keys.empty());
  if (has_keys && change.new_name && MayReshape(change, table.get())) {
    return Fail(ErrorKind::kBadData, "the server may have lost its foreign keys");
  }
  const auto drops_as_constraint = [&](const Removal& removal) {
    return removal.kind == Removal::Kind::kConstraint &&
           std::ranges::contains(table->foreign_keys, removal.name, &ForeignKey::name);
  };
  const bool does_more = !change.columns.empty() || !change.keys.empty();
  if (table && does_more && std::ranges::any_of(change.removals, drops_as_constraint)) {
    return Fail(ErrorKind::kBadData, "the server may have kept the foreign key");
  }
  return {};
}

}  // namespace levada::mysql
