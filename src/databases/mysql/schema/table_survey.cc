#include "databases/mysql/schema/table_survey.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

#include "base/strings.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/schema/column_editor.h"
#include "databases/mysql/schema/foreign_key_editor.h"
#include "databases/mysql/schema/labels.h"
#include "databases/mysql/schema/table_parser.h"
#include "databases/mysql/schema/type_parser.h"
#include "model/cascade.h"

namespace levada::mysql {
namespace {

using Row = std::span<const std::string_view>;

/// A table while the rows that describe it arrive, in any order.
struct Draft {
  TableName spelling;  ///< Its name before folding.
  TableDef table;
  std::string doubt;
  std::vector<std::string> row_key;  ///< The columns of the key that the server knows rows by.
  bool has_unread_type = false;
  bool has_key_usage = false;
  std::size_t rules_seen = 0;
};

/// The element at a position that counts from 1.
template <typename T>
T& At(std::vector<T>& items, std::string_view position) {
  const std::size_t index = std::max<std::uint16_t>(ParseNumber<std::uint16_t>(position).value_or(1), 1) - 1;
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

template <typename T>
T& Named(std::vector<T>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &T::name);
  return found != items.end() ? *found : items.emplace_back(T{.name = std::string(name)});
}

/// A column as the server described it. It shows some labels in hexadecimal, but drops zeros from them.
Result<ColumnDef> ResolveDescribed(ColumnSpec spec, const std::string& charset) {
  for (ColumnSpec::Label& label : spec.labels) {
    if (label.is_bytes) label = {.text = "?"};
  }
  return ResolveColumn(spec, charset);
}

void TidyKeys(Draft& draft) {
  TableDef& table = draft.table;
  const auto has_expression = [](const KeyDef& key) { return std::ranges::contains(key.columns, ""); };
  for (const KeyDef& key : table.unique_keys) {
    if (has_expression(key)) table.other_indexes.push_back({key.name, key.columns, {}, key.prefix_lengths});
  }
  std::erase_if(table.unique_keys, has_expression);
  std::ranges::stable_partition(table.unique_keys, [&](const KeyDef& key) {
    return std::ranges::is_permutation(key.columns, draft.row_key);
  });
  std::ranges::stable_partition(table.unique_keys,
                                [](const KeyDef& key) { return key.name == kPrimaryKeyName; });

  for (ForeignKey& key : table.foreign_keys) {
    for (std::string& column : key.columns) {  // InnoDB may spell it as the key's statement did.
      if (const auto index = table.ColumnIndex(column)) column = table.columns[*index].name;
    }
  }
  for (IndexDef& index : table.other_indexes) {
    if (std::ranges::contains(table.foreign_keys, index.columns, &ForeignKey::columns)) {
      index.origin = IndexDef::Origin::kPerhapsImplied;
    }
  }
  SortForeignKeys(table);
}

/// Whether every column and key is whole, as they are unless grants hide some or DDL ran between the queries.
bool IsWhole(const TableDef& table) {
  const auto is_of_table = [&](const auto& key) {
    return std::ranges::all_of(key.columns,
                               [&](const std::string& name) { return table.ColumnIndex(name).has_value(); });
  };
  return !std::ranges::contains(table.columns, "", &ColumnDef::name) &&
         std::ranges::all_of(table.unique_keys, is_of_table) &&
         std::ranges::all_of(table.foreign_keys, is_of_table);
}

class Survey {
 public:
  /// The condition that the rows of a view must meet, given the name of its column of databases.
  using Scope = std::function<std::string(std::string_view)>;

  Survey(Connection& connection, Scope scope, Catalog& catalog)
      : connection_(connection),
        scope_(std::move(scope)),
        catalog_(catalog),
        dialect_{.version = connection.version()} {}

  Result<void> Run() {
    const std::array requests{
        Select("tables", "table_schema", "table_type, table_collation, engine"),
        Select("columns", "table_schema",
               "ordinal_position, column_name, column_type, character_set_name, is_nullable, column_key"),
        Select("statistics", "table_schema",
               "index_name, non_unique, seq_in_index, column_name, sub_part, index_type"),
        Select(
            "key_column_usage", "table_schema",
            "constraint_name, ordinal_position, column_name, referenced_table_schema, referenced_table_name,"
            " referenced_column_name")};
    static constexpr std::array kTakers{&Survey::TakeColumn, &Survey::TakeKeyPart, &Survey::TakeKeyUsage};
    LEVADA_TRY(connection_.ForEachRow(requests, [this](std::size_t request, Row row) {
      request == 0 ? TakeTable(row) : Pass(row, kTakers.at(request - 1));
    }));
    if (has_foreign_keys_) {
      LEVADA_TRY(connection_.ForEachRow(
          Select("referential_constraints", "constraint_schema", "constraint_name, delete_rule, update_rule")
              .sql,
          [this](Row row) { Pass(row, &Survey::TakeRules); }));
    }
    while (!drafts_.empty()) LEVADA_TRY(Finish(std::move(drafts_.extract(drafts_.begin()).mapped())));
    return {};
  }

 private:
  [[nodiscard]] sql::Request Select(std::string_view view, std::string_view database_column,
                                    std::string_view columns) const {
    return {fmt::format("SELECT {}, table_name, {} FROM information_schema.{} WHERE {}", database_column,
                        columns, view, scope_(database_column))};
  }

  /// Passes `take` the rest of a row that is about a table in the survey.
  void Pass(Row row, void (Survey::*take)(Draft&, Row)) {
    if (last_ == nullptr || last_->spelling.database != row[0] || last_->spelling.table != row[1]) {
      const auto found = drafts_.find(catalog_.Fold({std::string(row[0]), std::string(row[1])}));
      last_ = found == drafts_.end() ? nullptr : &found->second;
    }
    if (last_ != nullptr) (this->*take)(*last_, row.subspan(2));
  }

  void TakeTable(Row row) {
    const TableName spelling{std::string(row[0]), std::string(row[1])};
    const TableName name = catalog_.Fold(spelling);
    if (row[2] == "SEQUENCE") catalog_.Set(name, {.presence = Catalog::Presence::kSequence});
    if (row[2] == "SYSTEM VERSIONED") Doubt(name, std::string(kSystemVersionedDoubt));
    if (row[2] != "BASE TABLE") return;
    const Charset* charset = Charset::OfCollation(row[3]);
    drafts_[name] = {spelling,
                     {.name = name,
                      .charset = std::string(charset == nullptr ? "" : charset->name()),
                      .engine = AsciiLower(row[4])}};
  }

  /// Most columns share their type with many others, so each is parsed once.
  Result<ColumnDef> ColumnOfType(std::string_view type, std::string_view charset_name) {
    std::string key = fmt::format("{} {}", charset_name, type);
    if (const auto found = types_.find(key); found != types_.end()) return found->second;

    TokenStream in(type, dialect_);
    ColumnSpec spec = LEVADA_TRY(ParseType(in));
    const Charset* charset = Charset::Named(charset_name.empty() ? kBinaryCharset : charset_name);
    if (charset == nullptr)
      return Fail(ErrorKind::kBadData, "the character set {} is not known", charset_name);
    ColumnDef column = LEVADA_TRY(ResolveDescribed(std::move(spec), std::string(charset->name())));
    if (column.labels.empty()) types_.emplace(std::move(key), column);
    return column;
  }

  void TakeColumn(Draft& draft, Row row) {
    ColumnDef& column = At(draft.table.columns, row[0]);
    if (auto typed = ColumnOfType(row[2], row[3])) {
      column = std::move(*typed);
    } else if (row[3] == kBinaryCharset) {  // MySQL 5.7 cuts the type short at a label that is not UTF-8.
      column = {.type = row[2].starts_with("set") ? SqlType::kSet : SqlType::kEnum};
      draft.has_unread_type = true;
    } else {
      draft.doubt = fmt::format("in the type of its column {}, {}", row[1], typed.error().message());
    }
    column.name = row[1];
    column.nullable = row[4] == "YES";
    if (row[5] == "PRI") draft.row_key.push_back(column.name);
  }

  void TakeKeyPart(Draft& draft, Row row) {
    const bool ordered = row[5] != "SPATIAL" && row[5] != "FULLTEXT";
    const std::uint32_t prefix_length = ordered ? ParseNumber<std::uint32_t>(row[4]).value_or(0) : 0;
    const auto add_part = [&](auto& key) {
      At(key.columns, row[2]) = row[3];
      if (prefix_length != 0) At(key.prefix_lengths, row[2]) = prefix_length;
      if (!key.prefix_lengths.empty()) key.prefix_lengths.resize(key.columns.size());
    };
    if (row[1] != "0") {
      add_part(Named(draft.table.other_indexes, row[0]));
      return;
    }
    KeyDef& key = Named(draft.table.unique_keys, row[0]);
    add_part(key);
    key.is_prefix |= prefix_length != 0 || row[5] == "HASH";
  }

  void TakeKeyUsage(Draft& draft, Row row) {
    draft.has_key_usage = true;
    if (row[4].empty()) return;
    has_foreign_keys_ = true;
    ForeignKey& key = Named(draft.table.foreign_keys, row[0]);
    key.parent = catalog_.Fold({std::string(row[3]), std::string(row[4])});
    At(key.columns, row[1]) = row[2];
    At(key.parent_columns, row[1]) = row[5];
  }

  void TakeRules(Draft& draft, Row row) {
    const auto key = std::ranges::find(draft.table.foreign_keys, row[0], &ForeignKey::name);
    if (key == draft.table.foreign_keys.end()) return;
    key->on_delete = ActionOfRule(row[1]);
    key->on_update = ActionOfRule(row[2]);
    ++draft.rules_seen;
  }

  /// MariaDB hides the rules of foreign keys from an account that may only read, and some of its releases
  /// hide the keys too. A foreign key always has an index.
  [[nodiscard]] bool MayLackForeignKeys(const Draft& draft) const {
    const bool has_index = !draft.table.unique_keys.empty() || !draft.table.other_indexes.empty();
    return draft.rules_seen != draft.table.foreign_keys.size() ||
           (dialect_.version.mariadb && has_index && !draft.has_key_usage);
  }

  /// Takes from SHOW CREATE TABLE what information_schema left out.
  Result<void> Amend(Draft& draft) {
    const auto shown = LEVADA_TRY(connection_.QueryRow(
        "SHOW CREATE TABLE " + QuoteName(draft.spelling.database, draft.spelling.table)));
    TokenStream in(shown.at(1), dialect_);
    while (!in.AtEnd() && !in.At("(")) in.Take();
    TableChange change;
    LEVADA_TRY(ParseCreateTable(in, draft.spelling.database, change));

    draft.table.foreign_keys.clear();
    for (ForeignKeySpec& spec : change.foreign_keys) {
      if (spec.key.parent.database.empty()) spec.key.parent.database = draft.spelling.database;
      spec.key.parent = catalog_.Fold(std::move(spec.key.parent));
      draft.table.foreign_keys.push_back(std::move(spec.key));
    }
    for (const ColumnChange& clause : change.columns) {
      const auto index = draft.table.ColumnIndex(clause.spec.column.name);
      if (!index || !draft.table.columns[*index].labels.empty() || clause.spec.labels.empty()) continue;
      draft.table.columns[*index] = LEVADA_TRY(ResolveDescribed(clause.spec, std::string(kBinaryCharset)));
    }
    return {};
  }

  Result<void> Complete(Draft& draft) {
    if (!draft.doubt.empty()) return Fail(ErrorKind::kBadData, "{}", draft.doubt);
    if (draft.has_unread_type || MayLackForeignKeys(draft)) LEVADA_TRY(Amend(draft));
    TidyKeys(draft);
    if (!IsWhole(draft.table)) {
      return Fail(ErrorKind::kBadData, "some of its columns are hidden, or it changed while it was read");
    }
    for (ColumnDef& column : draft.table.columns)
      LEVADA_TRY(RecoverLabels(connection_, draft.spelling, column));
    draft.table.columns.shrink_to_fit();
    return {};
  }

  /// Fails only with the connection: trouble with one table, which may have been dropped, is a doubt.
  Result<void> Finish(Draft draft) {
    if (draft.table.columns.empty()) {  // MySQL 5.7 lists any table that is asked for by name.
      catalog_.Doubt(draft.table.name, "the account may not read it, or it was dropped while it was read");
      return {};
    }
    Result<void> completed = Complete(draft);
    if (completed) {
      catalog_.Put(std::make_shared<const TableDef>(std::move(draft.table)));
    } else if (const ErrorKind kind = completed.error().kind();
               kind != ErrorKind::kTransient && kind != ErrorKind::kStopped) {
      Doubt(draft.table.name, completed.error().message());
    } else {
      return completed;
    }
    return {};
  }

  void Doubt(const TableName& name, std::string reason) {
    catalog_.Set(name, {.presence = Catalog::Presence::kPresent, .doubt = std::move(reason)});
  }

  Connection& connection_;
  Scope scope_;
  Catalog& catalog_;
  Dialect dialect_;
  std::map<TableName, Draft> drafts_;
  Draft* last_ = nullptr;  ///< That of the last row.
  std::map<std::string, ColumnDef> types_;
  bool has_foreign_keys_ = false;
};

}  // namespace

Result<void> SurveyTables(Connection& connection, std::span<const std::string_view> skipped,
                          Catalog& catalog) {
  // Compared as bytes, since a user's database may be called SYS.
  const auto scope = [&](std::string_view database_column) {
    return fmt::format("CAST({} AS BINARY) NOT IN ('{}')", database_column, fmt::join(skipped, "', '"));
  };
  return Survey(connection, scope, catalog).Run();
}

Result<void> SurveyTable(Connection& connection, const TableName& table, Catalog& catalog) {
  const auto scope = [&](std::string_view database_column) {
    return fmt::format("{} = {} AND table_name = {}", database_column, QuoteText(table.database, "utf8"),
                       QuoteText(table.table, "utf8"));
  };
  return Survey(connection, scope, catalog).Run();
}

}  // namespace levada::mysql
