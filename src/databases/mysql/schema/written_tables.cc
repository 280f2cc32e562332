#include "databases/mysql/schema/written_tables.h"

#include <algorithm>
#include <set>
#include <string>

#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

/// Servers join at most 61 tables.
constexpr std::size_t kMostTables = 64;

/// Names joined by points, such as shop.orders.id.
using Path = std::vector<std::string>;

struct Source {
  TableName name;
  std::string alias;  ///< Its table's name if it has no other.
};

class WriteParser {
 public:
  WriteParser(TokenStream& in, std::string_view database, const Catalog& catalog)
      : in_(in), database_(database), catalog_(catalog) {}

  Result<std::vector<TableName>> Parse() {
    if (in_.Accept("WITH")) {
      while (!in_.AtEnd() && !in_.AtAny({"UPDATE", "DELETE"})) in_.Skip();
    }
    const Token verb = in_.Take();
    while (in_.AcceptAny({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "HISTORY"})) {
    }
    if (verb.Is("UPDATE")) {
      LEVADA_TRY(ParseUpdate());
    } else if (verb.Is("DELETE")) {
      LEVADA_TRY(ParseDelete());
    } else {
      while (verb.Is("LOAD") && !in_.AtEnd() && !in_.Accept("INTO TABLE")) in_.Take();
      in_.Accept("INTO");
      written_.insert(catalog_.Fold(LEVADA_TRY(in_.TakeTableName(database_))));
    }
    if (written_.empty()) return Fail(ErrorKind::kBadData, "it names no table that it writes");
    return std::vector(written_.begin(), written_.end());
  }

 private:
  Result<Path> ParsePath() {
    Path path;
    do {
      if (!in_.Accept("*")) path.push_back(LEVADA_TRY(in_.TakeName()));
    } while (path.size() < 3 && in_.Accept("."));
    return path;
  }

  [[nodiscard]] bool AtSourcesEnd() const {
    return in_.AtEnd() || in_.AtAny({"SET", "WHERE", "ORDER", "LIMIT", "RETURNING"});
  }

  [[nodiscard]] bool AtJoinWord() const {
    return in_.AtAny({"JOIN", "STRAIGHT_JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "ON", "USING",
                      "USE", "FORCE", "IGNORE", "FOR"});
  }

  /// Reads one table of a join, and the brackets that open before it. A derived table cannot be written.
  Result<void> ParseSource() {
    while (!in_.AtAny({"( SELECT", "( WITH", "( VALUES", "( TABLE"}) && in_.AcceptAny({"(", "{ OJ"})) {
    }
    if (in_.AtAny({"(", "LATERAL", "JSON_TABLE ("})) return {};
    Source source{.name = catalog_.Fold(LEVADA_TRY(in_.TakeTableName(database_)))};
    if (in_.Accept("PARTITION")) in_.Skip();
    const bool aliased = in_.Accept("AS") || (in_.next().IsName() && !AtSourcesEnd() && !AtJoinWord());
    source.alias = aliased ? LEVADA_TRY(in_.TakeName()) : source.name.table;
    sources_.push_back(std::move(source));
    if (sources_.size() > kMostTables) return Fail(ErrorKind::kBadData, "it joins too many tables");
    return {};
  }

  Result<void> ParseSources() {
    LEVADA_TRY(ParseSource());
    while (!AtSourcesEnd()) {
      if (in_.AcceptAny({"FOR JOIN", "FOR ORDER BY"})) continue;  // In an index hint.
      if (in_.AcceptAny({",", "JOIN", "STRAIGHT_JOIN"})) {
        LEVADA_TRY(ParseSource());
      } else {
        in_.Skip();
      }
    }
    return {};
  }

  /// Marks the source that `path`, an alias or a database and one, stands for.
  void MarkTable(const Path& path) {
    for (const Source& source : sources_) {
      if (!path.empty() && SameName(source.alias, path.back()) &&
          (path.size() == 1 || SameName(source.name.database, path.front()))) {
        written_.insert(source.name);
      }
    }
  }

  void MarkColumn(const std::string& column) {
    for (const Source& source : sources_) {
      const TableDefPtr table = catalog_.Find(source.name);
      if (sources_.size() == 1 || !table || table->ColumnIndex(column)) written_.insert(source.name);
    }
  }

  Result<void> ParseUpdate() {
    LEVADA_TRY(ParseSources());
    LEVADA_TRY(in_.Expect("SET"));
    do {
      Path path = LEVADA_TRY(ParsePath());
      if (path.size() == 1) MarkColumn(path.front());
      if (!path.empty()) path.pop_back();
      MarkTable(path);
      while (!in_.AtItemEnd() && !AtSourcesEnd()) in_.Skip();
    } while (in_.Accept(","));
    return {};
  }

  Result<void> ParseDelete() {
    in_.Accept("FROM");
    const TokenStream at_first = in_;
    std::set<Path> targets;
    do {
      targets.insert(LEVADA_TRY(ParsePath()));
    } while (in_.Accept(","));

    if (in_.AcceptAny({"FROM", "USING"})) {
      LEVADA_TRY(ParseSources());
      for (const Path& target : targets) MarkTable(target);
    } else {
      written_.insert(catalog_.Fold(LEVADA_TRY(TokenStream(at_first).TakeTableName(database_))));
    }
    return {};
  }

  TokenStream& in_;
  std::string_view database_;
  const Catalog& catalog_;
  std::vector<Source> sources_;
  std::set<TableName> written_;
};

}  // namespace

bool AtRowChange(const TokenStream& in) {
  return in.AtAny({"INSERT", "REPLACE", "UPDATE", "DELETE", "LOAD DATA", "LOAD XML", "WITH"});
}

Result<std::vector<TableName>> WrittenTables(TokenStream& in, std::string_view database,
                                             const Catalog& catalog) {
  return WriteParser(in, database, catalog).Parse();
}

}  // namespace levada::mysql
