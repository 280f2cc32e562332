#include "databases/mysql/schema/interpreter.h"

#include <utility>

#include "databases/mysql/schema/catalog_editor.h"
#include "databases/mysql/schema/definition_parser.h"
#include "databases/mysql/schema/statement_dialect.h"
#include "databases/mysql/schema/statement_text.h"
#include "databases/mysql/schema/table_parser.h"
#include "databases/mysql/schema/type_parser.h"
#include "databases/mysql/schema/written_tables.h"

namespace levada::mysql {
namespace {

using Presence = Catalog::Presence;

class Interpreter {
 public:
  Interpreter(const Statement& statement, Provenance provenance, Catalog& catalog)
      : statement_(statement),
        provenance_(provenance),
        catalog_(catalog),
        judge_(statement, provenance, catalog),
        dialect_(DialectOf(statement)),
        in_(statement.sql, dialect_) {}

  Interpretation Run() && {
    while (in_.Accept("SET STATEMENT")) {
      while (!in_.AtEnd() && !in_.Accept("FOR")) in_.Skip();
    }
    Result<void> understood = Dispatch();
    if (!understood) return {std::move(effects_), std::move(understood).error()};
    return {std::move(effects_), editor_ ? editor_->first_doubt() : std::nullopt};
  }

 private:
  Result<void> Dispatch() {
    if (in_.Accept("CREATE")) return Create();
    if (in_.Accept("ALTER")) return Alter();
    if (in_.Accept("DROP")) return Drop();
    if (in_.AcceptAny({"RENAME TABLE", "RENAME TABLES"})) return Rename();
    if (in_.AcceptAny({"TRUNCATE TABLE", "TRUNCATE"}) || AcceptEmptiedMemoryTable()) {
      const TableName name = LEVADA_TRY(TakeTable());
      if (!IsTemporary(name)) Editor().Truncate(name);
      return {};
    }
    // MariaDB's ANALYZE runs the statement after it.
    if (TokenStream after = in_; after.Accept("ANALYZE")) {
      if (after.Accept("FORMAT =")) after.Take();
      if (AtRowChange(after)) in_ = after;
    }
    if (provenance_ == Provenance::kBinlog && (AtRowChange(in_) || in_.AtAny({"SELECT", "DO", "CALL"})))
      Write();
    return {};
  }

  /// Made on first use, so that no text is kept of a statement that concerns no table.
  CatalogEditor& Editor() {
    if (editor_) return *editor_;
    effects_.text = WithoutSecrets(statement_.sql, dialect_);
    return editor_.emplace(catalog_, statement_.version, Abridge(effects_.text), effects_);
  }

  Result<TableName> TakeTable() { return catalog_.Fold(LEVADA_TRY(in_.TakeTableName(statement_.database))); }

  [[nodiscard]] std::string FoldDatabase(std::string database) const {
    return catalog_.Fold({.database = std::move(database)}).database;
  }

  [[nodiscard]] bool IsTemporary(const TableName& name) const {
    return catalog_.IsTemporary(statement_.session, name);
  }

  void MoveTemporary(const TableName& from, const TableName& to) {
    catalog_.SetTemporary(statement_.session, from, false);
    catalog_.SetTemporary(statement_.session, to, true);
  }

  /// A restart empties MEMORY tables, and MySQL 5.7 says so with DELETE FROM `database`.`table`.
  bool AcceptEmptiedMemoryTable() {
    TokenStream ahead = in_;
    if (!statement_.sql.starts_with("DELETE FROM `") || !ahead.Accept("DELETE FROM")) return false;
    const auto name = ahead.TakeTableName("");
    if (!name || !ahead.AtEnd()) return false;
    const TableDefPtr table = catalog_.Find(catalog_.Fold(*name));
    return (!table || table->engine == kMemoryEngine) && in_.Accept("DELETE FROM");
  }

  void Write() {
    auto written = AtRowChange(in_) ? WrittenTables(in_, statement_.database, catalog_) : in_.Unexpected();
    effects_.may_write_anything = !written;
    if (written) effects_.written = std::move(*written);
    std::erase_if(effects_.written, [this](const TableName& name) { return IsTemporary(name); });
    if (effects_.may_write_anything || !effects_.written.empty())
      effects_.text = HeadOf(statement_.sql, dialect_);
  }

  Result<void> Create() {
    const bool replaces = in_.Accept("OR REPLACE");
    if (in_.AcceptAny({"DATABASE", "SCHEMA"})) return CreateDatabase(replaces);
    const bool temporary = in_.Accept("TEMPORARY");
    if (in_.At("TABLE") || in_.At("SEQUENCE")) return CreateTable(temporary);
    in_.AcceptAny({"ONLINE", "OFFLINE"});
    const bool unique = in_.Accept("UNIQUE");
    in_.AcceptAny({"FULLTEXT", "SPATIAL", "VECTOR"});
    if (in_.Accept("INDEX")) return CreateIndex(unique, replaces);
    return {};
  }

  Result<void> CreateTable(bool temporary) {
    TableChange change{.is_sequence = in_.Take().Is("SEQUENCE")};
    const bool conditional = in_.Accept("IF NOT EXISTS");
    const TableName name = LEVADA_TRY(TakeTable());
    if (temporary) {
      catalog_.SetTemporary(statement_.session, name, true);
      return {};
    }

    if (statement_.failed) {  // MariaDB's CREATE OR REPLACE drops the old table first.
      Editor().DropPerhaps(name);
      return {};
    }

    const bool restated = provenance_ == Provenance::kBinlog && IsRestatedCreate(statement_.sql);
    Result<void> parsed;
    if (!change.is_sequence) parsed = ParseCreateTable(in_, statement_.database, change);
    if (change.like) change.like = catalog_.Fold(std::move(*change.like));
    if (change.like && IsTemporary(*change.like))
      parsed = Fail(ErrorKind::kBadData, "it copies a temporary table");
    if (parsed && restated) parsed = judge_.CheckRestatedLabels(name, change);

    if (const Creation creation = conditional ? judge_.CreationOfTable(name, change) : Creation::kDone;
        creation != Creation::kDone) {
      Editor().CreatePerhaps(name, creation == Creation::kEither);
      return {};
    }
    Editor().Create(name, parsed, change);
    if (change.has_query) effects_.written.push_back(name);
    return {};
  }

  Result<void> CreateIndex(bool unique, bool replaces) {
    KeySpec key{.kind = unique ? KeySpec::Kind::kUnique : KeySpec::Kind::kPlain,
                .conditional = in_.Accept("IF NOT EXISTS")};
    key.name = LEVADA_TRY(in_.TakeName());
    AcceptKeyMethod(in_, key);
    LEVADA_TRY(in_.Expect("ON"));
    const TableName name = LEVADA_TRY(TakeTable());
    const Result<void> parsed = ParseKeyParts(in_, key);

    TableChange change{.keys = {key}};
    if (replaces) change.removals.push_back({Removal::Kind::kIndex, key.name, true});
    if (!IsTemporary(name)) Editor().Alter(name, parsed, change, false);
    return {};
  }

  Result<CharsetChoice> ParseDatabaseOptions() {
    CharsetChoice choice;
    while (!in_.AtEnd()) {
      if (!LEVADA_TRY(AcceptCharset(in_, choice))) in_.Take();
    }
    return choice;
  }

  void SetDatabaseCharset(const std::string& database, const Result<CharsetChoice>& choice) {
    std::optional<std::string> charset;
    const Charset* servers = Charset::OfCollation(statement_.server_collation, statement_.version.mariadb);
    if (choice && !choice->name.empty()) {
      charset = choice->name;
    } else if (choice && servers != nullptr) {
      charset = servers->name();
    }
    Editor();
    catalog_.SetDatabaseCharset(database, std::move(charset));
    effects_.altered_databases.push_back(database);
  }

  Result<void> CreateDatabase(bool replaces) {
    const bool conditional = in_.Accept("IF NOT EXISTS");
    const std::string database = FoldDatabase(LEVADA_TRY(in_.TakeName()));
    const Presence before = catalog_.DatabasePresence(database);
    const Creation creation = conditional ? judge_.CreationOf(before, true) : Creation::kDone;
    if (creation == Creation::kEither)
      SetDatabaseCharset(database, Fail(ErrorKind::kBadData, "it may have been there"));
    if (creation == Creation::kIdle && before == Presence::kAbsent)
      catalog_.DoubtDatabase(database, "it was not seen");
    if (creation != Creation::kDone) return {};

    if (before == Presence::kPresent || replaces) Editor().DropDatabase(database);
    catalog_.DropDatabase(database);
    catalog_.AddDatabase(database, true);
    SetDatabaseCharset(database, ParseDatabaseOptions());
    return {};
  }

  Result<void> AlterDatabase() {
    const bool named = !in_.AtAny({"DEFAULT", "CHARACTER SET", "CHAR SET", "COLLATE", "READ ONLY"}) &&
                       !AtUnreservedDatabaseOption();
    const std::string database =
        FoldDatabase(named ? LEVADA_TRY(in_.TakeName()) : std::string(statement_.database));
    const Result<CharsetChoice> choice = ParseDatabaseOptions();
    if (!database.empty() && (!choice || choice->chosen())) SetDatabaseCharset(database, choice);
    return {};
  }

  /// These words can also be the database's name.
  [[nodiscard]] bool AtUnreservedDatabaseOption() const {
    TokenStream ahead = in_;
    if (!ahead.AcceptAny({"CHARSET", "ENCRYPTION", "COMMENT"})) return false;
    return !ahead.next().IsName() || Charset::Named(ahead.TakeValue()) != nullptr;
  }

  Result<void> Alter() {
    if (in_.AcceptAny({"DATABASE", "SCHEMA"})) return AlterDatabase();
    TableChange change;
    while (in_.AtAny({"ONLINE", "OFFLINE", "IGNORE"})) change.changes_rows |= in_.Take().Is("IGNORE");
    if (!in_.Accept("TABLE")) return {};
    const bool conditional = in_.Accept("IF EXISTS");
    const TableName name = LEVADA_TRY(TakeTable());
    Result<void> parsed = ParseAlterTable(in_, statement_.database, change);
    if (parsed) parsed = judge_.CheckForeignKeys(name, change);
    if (change.new_name) change.new_name = catalog_.Fold(std::move(*change.new_name));
    if (change.partner) change.partner->name = catalog_.Fold(std::move(change.partner->name));

    if (!IsTemporary(name)) {
      Editor().Alter(name, parsed, change, conditional);
    } else if (change.new_name) {
      MoveTemporary(name, *change.new_name);
    }
    return {};
  }

  Result<void> Rename() {
    const bool conditional = in_.Accept("IF EXISTS");
    std::vector<CatalogEditor::Move> moves;
    do {
      TableName from = LEVADA_TRY(TakeTable());
      if (in_.Accept("WAIT")) in_.Take();
      in_.Accept("NOWAIT");
      LEVADA_TRY(in_.Expect("TO"));
      TableName to = LEVADA_TRY(TakeTable());
      if (statement_.version.mariadb && IsTemporary(from)) {
        MoveTemporary(from, to);
      } else {
        moves.emplace_back(std::move(from), std::move(to));
      }
    } while (in_.Accept(","));
    if (!moves.empty()) Editor().Rename(moves, conditional);
    return {};
  }

  Result<void> Drop() {
    if (in_.AcceptAny({"DATABASE", "SCHEMA"})) {
      in_.Accept("IF EXISTS");
      const std::string database = FoldDatabase(LEVADA_TRY(in_.TakeName()));
      Editor().DropDatabase(database);
      return {};
    }
    in_.AcceptAny({"ONLINE", "OFFLINE"});
    if (in_.Accept("INDEX")) return DropIndex();

    // The server logs temporary tables and real ones in separate statements.
    const bool temporary = in_.Accept("TEMPORARY");
    if (!in_.AcceptAny({"TABLE", "TABLES", "SEQUENCE"})) return {};
    in_.Accept("IF EXISTS");
    do {
      const TableName name = LEVADA_TRY(TakeTable());
      if (temporary) {
        catalog_.SetTemporary(statement_.session, name, false);
      } else if (statement_.failed) {
        Editor().DropPerhaps(name);
      } else {
        Editor().Drop(name);
      }
    } while (in_.Accept(","));
    return {};
  }

  Result<void> DropIndex() {
    Removal removal{.kind = Removal::Kind::kIndex, .conditional = in_.Accept("IF EXISTS")};
    removal.name = LEVADA_TRY(in_.TakeName());
    LEVADA_TRY(in_.Expect("ON"));
    const TableName name = LEVADA_TRY(TakeTable());
    if (!IsTemporary(name)) Editor().Alter(name, {}, {.removals = {removal}}, false);
    return {};
  }

  const Statement& statement_;
  Provenance provenance_;
  Catalog& catalog_;
  StatementJudge judge_;
  Dialect dialect_;
  TokenStream in_;
  StatementEffects effects_;
  std::optional<CatalogEditor> editor_;
};

}  // namespace

Interpretation Interpret(const Statement& statement, Provenance provenance, Catalog& catalog) {
  return Interpreter(statement, provenance, catalog).Run();
}

}  // namespace levada::mysql
