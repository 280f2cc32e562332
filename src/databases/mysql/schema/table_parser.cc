#include "databases/mysql/schema/table_parser.h"

#include <utility>

#include "base/strings.h"
#include "databases/mysql/schema/definition_parser.h"
#include "databases/mysql/schema/type_parser.h"

namespace levada::mysql {
namespace {

/// Reads `( definition, ... )`.
Result<void> ParseDefinitions(TokenStream& in, bool conditional, TableChange& change) {
  LEVADA_TRY(in.Expect("("));
  do {
    if (!LEVADA_TRY(AcceptConstraint(in, change)))
      LEVADA_TRY(ParseColumn(in, {.conditional = conditional}, change));
  } while (in.Accept(","));
  return in.Expect(")");
}

std::string EngineName(std::string_view spelling) {
  std::string engine = AsciiLower(spelling);
  if (engine == "heap") return std::string(kMemoryEngine);
  return engine == "innobase" ? std::string(kDefaultEngine) : engine;
}

/// Reads a table option, and says whether one was next. Any `name = value` is one.
Result<bool> AcceptOption(TokenStream& in, TableChange& change) {
  in.Accept("DEFAULT");
  if (LEVADA_TRY(AcceptCharset(in, change.default_charset))) return true;
  if (in.Accept("WITH SYSTEM VERSIONING")) {
    change.system_versioned = true;
    return true;
  }

  const Token option = in.next();
  if (!in.AcceptAny({"ALGORITHM",
                     "AUTOEXTEND_SIZE",
                     "AUTO_INCREMENT",
                     "AVG_ROW_LENGTH",
                     "CHECKSUM",
                     "COMMENT",
                     "COMPRESSION",
                     "CONNECTION",
                     "DATA DIRECTORY",
                     "DELAY_KEY_WRITE",
                     "ENCRYPTION",
                     "ENGINE",
                     "ENGINE_ATTRIBUTE",
                     "INDEX DIRECTORY",
                     "INSERT_METHOD",
                     "KEY_BLOCK_SIZE",
                     "LOCK",
                     "MAX_ROWS",
                     "MIN_ROWS",
                     "PACK_KEYS",
                     "PAGE_CHECKSUM",
                     "PASSWORD",
                     "ROW_FORMAT",
                     "SECONDARY_ENGINE",
                     "SECONDARY_ENGINE_ATTRIBUTE",
                     "SEQUENCE",
                     "STATS_AUTO_RECALC",
                     "STATS_PERSISTENT",
                     "STATS_SAMPLE_PAGES",
                     "STORAGE",
                     "TABLESPACE",
                     "TABLE_CHECKSUM",
                     "TRANSACTIONAL",
                     "UNION"})) {
    TokenStream ahead = in;
    if (!ahead.Take().IsName() || !ahead.At("=")) return false;
    in = ahead;
  }
  in.Accept("=");
  if (option.Is("ENGINE")) {
    change.engine = EngineName(in.dialect().charset->ToUtf8(in.TakeValue()));
    return true;
  }
  if (option.Is("SEQUENCE")) change.is_sequence = in.next().text == "1";
  in.Skip();
  return true;
}

bool AtQuery(const TokenStream& in) {
  if (in.At("WITH SYSTEM VERSIONING")) return false;
  TokenStream ahead = in;
  while (ahead.Accept("(")) {
  }
  return ahead.AtAny({"SELECT", "WITH", "TABLE", "VALUES"});
}

class AlterParser {
 public:
  AlterParser(TokenStream& in, std::string_view database, TableChange& change)
      : in_(in), database_(database), change_(change) {}

  Result<void> ParseClause() {
    if (LEVADA_TRY(AcceptPartitionClause())) {
      SkipToEnd();
      return {};
    }
    if (in_.Accept("ADD")) return ParseAdd();
    if (in_.Accept("DROP")) return ParseDrop();
    if (in_.Accept("RENAME")) return ParseRename();
    if (in_.AtAny({"CHANGE", "MODIFY"})) return ParseChange();
    if (in_.Accept("CONVERT TO")) return ParseConvert();
    if (in_.Accept("ORDER BY")) {
      do {
        in_.SkipToItemEnd();
      } while (AtOrderItem() && in_.Accept(","));
      return {};
    }
    if (in_.Accept("ALTER")) {  // A default, or whether something is visible or enforced.
      in_.SkipToItemEnd();
      return {};
    }
    if (in_.AcceptAny({"FORCE", "ENABLE KEYS", "DISABLE KEYS", "WITH VALIDATION", "WITHOUT VALIDATION",
                       "SECONDARY_LOAD", "SECONDARY_UNLOAD"}) ||
        LEVADA_TRY(AcceptOption(in_, change_))) {
      return {};
    }
    return in_.Unexpected();
  }

 private:
  void SkipToEnd() {
    while (!in_.AtEnd()) in_.Take();
  }

  [[nodiscard]] bool HasAhead(std::string_view phrase) const {
    TokenStream ahead = in_;
    while (!ahead.AtEnd() && !ahead.At(phrase)) ahead.Take();
    return !ahead.AtEnd();
  }

  /// Whether a comma is followed by a column to order by, and not by another clause.
  [[nodiscard]] bool AtOrderItem() const {
    TokenStream ahead = in_;
    return ahead.Accept(",") && ParseColumnName(ahead) && (ahead.AtItemEnd() || ahead.AtAny({"ASC", "DESC"}));
  }

  /// Reads the start of a clause about partitions or tablespaces. No other clause may follow one.
  Result<bool> AcceptPartitionClause() {
    using Role = PartitionPartner::Role;
    std::optional<Role> role;
    if (in_.At("EXCHANGE PARTITION")) role = Role::kExchanged;
    if (in_.At("CONVERT PARTITION")) role = Role::kCreated;
    if (in_.At("CONVERT TABLE")) role = Role::kAbsorbed;
    if (role || in_.AtAny({"DROP PARTITION", "TRUNCATE PARTITION", "DISCARD", "IMPORT"})) {
      change_.changes_rows = true;
      if (!role) return true;
      while (!in_.AtItemEnd() && !in_.Accept("TABLE")) in_.Take();
      change_.partner = {*role, LEVADA_TRY(in_.TakeTableName(database_))};
      return true;
    }
    // Rows are deleted if the new lists leave out their values.
    if (in_.At("REORGANIZE PARTITION") && HasAhead("VALUES IN")) change_.changes_rows = true;
    return in_.AtAny({"PARTITION BY", "REMOVE PARTITIONING", "UPGRADE PARTITIONING", "ADD PARTITION",
                      "COALESCE PARTITION", "REORGANIZE PARTITION", "ANALYZE PARTITION", "CHECK PARTITION",
                      "OPTIMIZE PARTITION", "REBUILD PARTITION", "REPAIR PARTITION"});
  }

  Result<void> ParseAdd() {
    if (in_.Accept("SYSTEM VERSIONING")) {
      change_.system_versioned = true;
      return {};
    }
    if (!in_.Accept("COLUMN") && LEVADA_TRY(AcceptConstraint(in_, change_))) return {};
    const bool conditional = in_.Accept("IF NOT EXISTS");
    if (in_.At("(")) return ParseDefinitions(in_, conditional, change_);
    return ParseColumn(in_, {.conditional = conditional}, change_);
  }

  Result<void> ParseChange() {
    const bool renames = in_.Take().Is("CHANGE");
    in_.Accept("COLUMN");
    ColumnChange column{.conditional = in_.Accept("IF EXISTS")};
    TokenStream ahead = in_;
    column.old_name = LEVADA_TRY(ParseColumnName(renames ? in_ : ahead));
    return ParseColumn(in_, std::move(column), change_);
  }

  Result<void> ParseDrop() {
    if (in_.Accept("PRIMARY KEY")) {
      change_.removals.push_back({Removal::Kind::kIndex, std::string(kPrimaryKeyName)});
      return {};
    }
    if (in_.AtAny({"SYSTEM VERSIONING", "PERIOD FOR", "PERIOD IF"})) return in_.Unexpected();

    Removal removal;
    const bool is_check = in_.Accept("CHECK");
    if (in_.AcceptAny({"INDEX", "KEY"})) {
      removal.kind = Removal::Kind::kIndex;
    } else if (in_.Accept("FOREIGN KEY")) {
      removal.kind = Removal::Kind::kForeignKey;
    } else if (in_.Accept("CONSTRAINT")) {
      removal.kind = Removal::Kind::kConstraint;
    } else {
      in_.Accept("COLUMN");
    }
    removal.conditional = in_.Accept("IF EXISTS");
    removal.name = LEVADA_TRY(ParseColumnName(in_));
    in_.AcceptAny({"RESTRICT", "CASCADE"});
    if (!is_check) change_.removals.push_back(std::move(removal));
    return {};
  }

  Result<void> ParseRename() {
    const bool is_column = in_.Accept("COLUMN");
    if (!is_column && !in_.AcceptAny({"INDEX", "KEY"})) {
      in_.AcceptAny({"TO", "AS", "="});
      change_.new_name = LEVADA_TRY(in_.TakeTableName(database_));
      return {};
    }
    const bool conditional = in_.Accept("IF EXISTS");
    std::string from = LEVADA_TRY(ParseColumnName(in_));
    LEVADA_TRY(in_.Expect("TO"));
    std::string to = LEVADA_TRY(ParseColumnName(in_));
    if (is_column) {
      change_.columns.push_back({.old_name = std::move(from),
                                 .spec = {.column = {.name = std::move(to)}},
                                 .only_renames = true,
                                 .conditional = conditional});
    } else {
      change_.renamed_indexes.push_back({std::move(from), std::move(to), conditional});
    }
    return {};
  }

  Result<void> ParseConvert() {
    if (!LEVADA_TRY(AcceptCharset(in_, change_.converted_charset))) return in_.Unexpected();
    if (in_.At("COLLATE")) LEVADA_TRY(AcceptCharset(in_, change_.converted_charset));
    return {};
  }

  TokenStream& in_;
  std::string_view database_;
  TableChange& change_;
};

}  // namespace

Result<void> ParseCreateTable(TokenStream& in, std::string_view database, TableChange& change) {
  if (in.AcceptAny({"LIKE", "( LIKE"})) {
    change.like = LEVADA_TRY(in.TakeTableName(database));
    return {};
  }
  Result<void> understood;
  if (TokenStream inside = in; in.At("(") && !AtQuery(in)) {
    understood = ParseDefinitions(inside, false, change);
    in.Skip();
  }
  bool partitioned = false;
  while (!in.AtEnd() && !change.has_query) {
    change.has_query = AtQuery(in);
    partitioned |= in.At("PARTITION BY");
    if (partitioned || !LEVADA_TRY(AcceptOption(in, change))) in.Skip();
  }
  return understood;
}

Result<void> ParseAlterTable(TokenStream& in, std::string_view database, TableChange& change) {
  if (in.Accept("WAIT")) in.Take();
  in.Accept("NOWAIT");

  Result<void> understood;
  AlterParser parser(in, database, change);
  while (!in.AtEnd()) {
    const TokenStream start = in;
    if (auto clause = parser.ParseClause(); !clause) {
      if (understood) understood = std::move(clause);
      in = start;
      in.Skip();
      in.SkipToItemEnd();
    }
    in.Accept(",");
  }
  return understood;
}

}  // namespace levada::mysql
