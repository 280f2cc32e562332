#include "connectors/sql/sink/statements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include "base/strings.h"
#include "connectors/sql/sink/mysql_values.h"

namespace levada::sql {
namespace {

/// Of the values in one statement. Even twice over and in hexadecimal, they fit MySQL 5.7's packet of 4 MiB.
constexpr std::size_t kStatementBytes = 512 << 10;

/// Of the values in one COPY or one statement of arrays, which only PostgreSQL is sent.
constexpr std::size_t kBulkBytes = 2 << 20;

constexpr std::size_t kFewestBound = 256;
constexpr std::size_t kFewestInArrays = 16;

/// How many of the first rows go into a statement that spells each of `fields` so many times. At least one.
std::size_t Portion(Rows rows, std::size_t most, const Fields& fields, std::size_t times = 1,
                    std::size_t most_bytes = kStatementBytes) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < std::min(most, rows.size()); ++count) {
    for (const Field* field : fields) bytes += times * (field->In(rows[count]).text().size() + 8);
    if (bytes > most_bytes && count > 0) break;
  }
  return count;
}

Rows Take(Rows& rows, std::size_t count) { return std::exchange(rows, rows.subspan(count)).first(count); }

/// MySQL keeps a parameter's type from one run to the next, and a signed one then refuses such a value.
bool HasHugeInteger(Rows rows, const Fields& fields) {
  return std::ranges::any_of(fields, [&](const Field* field) {
    return field->fit.target().most > INT64_MAX && std::ranges::any_of(rows, [&](Row row) {
             const Value value = field->In(row);
             return value.has_text() && !ParseNumber<std::int64_t>(value.text());
           });
  });
}

std::string_view Abort(const Server& server) { return server.is_sqlite() ? " OR ABORT" : ""; }

}  // namespace

std::string Statements::Where(std::string_view condition) const {
  const std::string both = Both(binding_.scope, condition);
  return both.empty() ? "" : " WHERE " + both;
}

std::string Statements::Naming(Rows rows) const {
  if (server_.is_mysql()) {
    if (const std::optional<std::string> ranges = Ranges(binding_.key, rows)) return Where(*ranges);
  }
  return Where(Membership(server_, identity(), rows, binding_.is_key_indexed));
}

/// A server looks through an OR, but sorts an IN.
std::size_t Statements::MostListed() const {
  return binding_.key.size() == 1 && !binding_.key.front()->is_loose ? 4000 : 250;
}

/// The cost of a CASE grows with the square of its rows, but without an index each statement reads the table.
std::size_t Statements::MostCases() const { return binding_.is_key_indexed ? 50 : 250; }

std::string Statements::InsertInto() const {
  return fmt::format("INSERT{} INTO {} ({}){} ", Abort(server_), table_, NameList(binding_.all),
                     server_.is_postgres() ? " OVERRIDING SYSTEM VALUE" : "");
}

/// A duplicate is undone and got round, and a broken reference explained, so a statement that may meet one is
/// waited for.
bool Statements::IsAwaited() const {
  return server_.is_sqlite() || binding_.may_meet_duplicates || binding_.target.relatives.has_foreign_keys;
}

std::string Statements::Doing() const {
  return fmt::format("writing {}", binding_.target.relation.schema->name);
}

Result<void> Statements::Send(std::string sql) {
  if (IsAwaited()) {
    LEVADA_TRY(tenure_.Execute(sql));
    return {};
  }
  const std::size_t bytes = sql.size();
  return tenure_.courier().Post(bytes,
                                [&tenure = tenure_, request = Request{std::move(sql), Doing()}]() mutable {
                                  return tenure.Defer(std::move(request));
                                });
}

Result<void> Statements::SendBound(const std::string& sql, Rows rows) {
  if (server_.is_mysql()) {
    mysql::BoundValues values = Bind(binding_, rows);
    const std::size_t bytes = sql.size() + values.encoded().size();
    auto load = [&tenure = tenure_, sql, values = std::move(values),
                 doing = IsAwaited() ? "" : Doing()]() -> Result<void> {
      Result<std::uint64_t> loaded = LEVADA_TRY(tenure.Writer())->Load(sql, std::array{values.encoded()});
      return loaded ? Result<void>() : Request{.doing = doing}.Blame(std::move(loaded).error());
    };
    return IsAwaited() ? load() : tenure_.courier().Post(bytes, std::move(load));
  }
  std::vector<Parameter> parameters;
  parameters.reserve(rows.size() * binding_.all.size());
  for (Row row : rows) {
    for (const Field* field : binding_.all) parameters.push_back(ParameterOf(*field, field->In(row)));
  }
  LEVADA_TRY(LEVADA_TRY(tenure_.Writer())->ExecuteEach(sql, parameters));
  return {};
}

Result<void> Statements::Insert(Rows rows) {
  return server_.is_postgres() ? Copy(rows) : InsertBound(rows, "");
}

Result<void> Statements::Upsert(Rows rows) {
  std::string assignments;
  for (const Field* field : binding_.updated) {
    assignments += assignments.empty() ? "" : ",";
    assignments += server_.is_mysql() ? fmt::format("{0}=VALUES({0})", field->name)
                                      : fmt::format("{0}=excluded.{0}", field->name);
  }
  if (server_.is_mysql()) {
    // Or the server would set those that are ON UPDATE CURRENT_TIMESTAMP.
    for (const Field* field : binding_.all) {
      if (!field->is_kept && !(field->is_key && assignments.empty())) continue;
      assignments += fmt::format("{0}{1}={1}", assignments.empty() ? "" : ",", field->name);
    }
    return InsertBound(rows, " ON DUPLICATE KEY UPDATE " + assignments);
  }
  const std::string tail = fmt::format(" ON CONFLICT ({}) DO {}", binding_.conflict_columns,
                                       assignments.empty() ? "NOTHING" : "UPDATE SET " + assignments);
  return server_.is_postgres() ? InsertArrays(rows, tail) : InsertBound(rows, tail);
}

/// A prepared statement is nearly as quick as MySQL's LOAD DATA, which a server refuses by default. The
/// number of rows is a power of two, so that few statements are ever prepared.
Result<void> Statements::InsertBound(Rows rows, std::string_view tail) {
  const std::size_t most_parameters = server_.is_mysql() ? 8000 : 2000;
  const Fields& fields = binding_.all;
  std::string marks;
  for (const Field* field : fields)
    marks.append(marks.empty() ? "(" : ",")
        .append(field->form == Field::Form::kBits ? "CAST(? AS UNSIGNED)" : "?");
  marks += ')';

  const std::size_t most = std::bit_floor(std::clamp<std::size_t>(most_parameters / fields.size(), 1, 2048));
  std::string sql;
  std::size_t rows_in_sql = 0;
  while (!rows.empty()) {
    // One round trip, where powers of two would take several, and as many again to prepare.
    if (server_.is_mysql() && (server_.is_far || rows.size() < std::min(most, kFewestBound)))
      return InsertSpelled(rows, tail);
    const Rows some = Take(rows, std::bit_floor(Portion(rows, most, fields)));
    if (HasHugeInteger(some, fields)) {
      LEVADA_TRY(InsertSpelled(some, tail));
      continue;
    }
    if (std::exchange(rows_in_sql, some.size()) != some.size()) {
      sql = InsertInto() + "VALUES ";
      for (std::size_t i = 0; i < some.size(); ++i) sql.append(i == 0 ? "" : ",").append(marks);
      sql += tail;
    }
    LEVADA_TRY(SendBound(sql, some));
  }
  return {};
}

Result<void> Statements::InsertSpelled(Rows rows, std::string_view tail) {
  while (!rows.empty()) {
    std::string sql = InsertInto() + "VALUES ";
    for (Row row : Take(rows, Portion(rows, 1000, binding_.all))) {
      sql += '(';
      for (const Field* field : binding_.all) {
        AppendLiteral(server_, *field, field->In(row), sql);
        sql += ',';
      }
      sql.back() = ')';
      sql += ',';
    }
    sql.pop_back();
    LEVADA_TRY(Send(std::move(sql.append(tail))));
  }
  return {};
}

/// PostgreSQL parses and plans each value of a VALUES list, but a column's array as one. The type of an array
/// must be named, which for a type of the user's would need a privilege on its schema.
Result<void> Statements::InsertArrays(Rows rows, std::string_view tail) {
  const bool are_built_in = std::ranges::none_of(binding_.all, [](const Field* field) {
    return field->fit.target().kind == Type::Kind::kOther && field->fit.target().name != "uuid";
  });
  while (are_built_in && rows.size() >= kFewestInArrays) {
    const Rows some = Take(rows, Portion(rows, rows.size(), binding_.all, 1, kBulkBytes));
    std::string sql = InsertInto() + "SELECT ";
    for (const Field* field : binding_.all) sql.append("unnest(").append(ArrayOf(*field, some)).append("),");
    sql.pop_back();
    LEVADA_TRY(Send(std::move(sql.append(tail))));
  }
  return InsertSpelled(rows, tail);
}

Result<void> Statements::Copy(Rows rows) {
  const std::string sql = fmt::format("COPY {} ({}) FROM STDIN", table_, NameList(binding_.all));
  std::string data;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const Field* field : binding_.all) {
      AppendCopied(*field, field->In(rows[i]), data);
      data += '\t';
    }
    data.back() = '\n';
    if (data.size() < kBulkBytes && i + 1 < rows.size()) continue;
    const std::string_view whole = data;
    LEVADA_TRY(LEVADA_TRY(tenure_.Writer())->Load(sql, std::span(&whole, 1)));
    data.clear();
  }
  return {};
}

std::string Statements::Setting(std::string assignments, const Fields& assigned,
                                std::string_view condition) const {
  for (const Field* field : binding_.all) {
    // Or MySQL would set those that are ON UPDATE CURRENT_TIMESTAMP.
    if (server_.is_mysql() && field->fit.target().kind == Type::Kind::kDateTime &&
        !std::ranges::contains(assigned, field))
      assignments += fmt::format("{0}={0},", field->name);
  }
  assignments.pop_back();
  return fmt::format("UPDATE{} {} SET {}{}", Abort(server_), table_, assignments, condition);
}

Result<std::uint64_t> Statements::Assign(const Fields& fields, const Value* row, std::string_view condition) {
  std::string assignments;
  for (const Field* field : fields) {
    assignments.append(field->name).append("=");
    AppendLiteral(server_, *field, field->In(row), assignments);
    assignments += ',';
  }
  return tenure_.Execute(Setting(std::move(assignments), fields, Where(condition)));
}

/// Takes its rows from the start of `rows`.
std::string Statements::NextUpdate(Rows& rows, const Fields& fields, bool picks) const {
  constexpr std::size_t kMostPicked = 500;
  const std::size_t most = picks ? kMostPicked : MostCases();
  const Rows some =
      Take(rows, std::min(Portion(rows, most, fields), Portion(rows, most, binding_.key, 2 * fields.size())));
  std::vector<std::string> cases;
  for (Row row : picks ? Rows() : some)
    cases.push_back(fmt::format(" WHEN {} THEN ", Equality(server_, binding_.key, row)));
  std::string assignments;
  for (const Field* field : fields) {
    assignments.append(field->name).append("=");
    const Value first = field->In(some.front());
    if (std::ranges::all_of(some, [&](Row row) { return field->In(row) == first; })) {
      AppendLiteral(server_, *field, first, assignments);
    } else if (picks) {
      assignments += Picked(server_, *binding_.key.front(), *field, some);
    } else {
      assignments += "CASE";
      for (std::size_t i = 0; i < some.size(); ++i)
        AppendLiteral(server_, *field, field->In(some[i]), assignments.append(cases[i]));
      // PostgreSQL gives the literals the type of that.
      assignments += server_.is_postgres() ? fmt::format(" ELSE {} END", field->name) : " END";
    }
    assignments += ',';
  }
  return Setting(std::move(assignments), fields, Naming(some));
}

Result<std::uint64_t> Statements::Update(Rows rows) {
  Fields fields = binding_.updated;
  std::erase_if(fields, [&](const Field* field) { return field->In(rows.front()).is_absent(); });
  if (fields.empty()) return rows.size();
  std::uint64_t matched = 0;
  while (!rows.empty()) matched += LEVADA_TRY(tenure_.Execute(NextUpdate(rows, fields, /*picks=*/false)));
  return matched;
}

Result<void> Statements::Overwrite(Rows rows, const Fields& fields) {
  if (fields.empty()) return {};
  const std::optional<std::vector<Row>> ordered = OrderedToPick(binding_, fields, rows);
  if (ordered) rows = *ordered;
  while (!rows.empty()) LEVADA_TRY(Send(NextUpdate(rows, fields, /*picks=*/ordered.has_value())));
  return {};
}

Result<void> Statements::Delete(Rows rows) {
  while (!rows.empty())
    LEVADA_TRY(Send("DELETE FROM " + table_ + Naming(Take(rows, Portion(rows, MostListed(), identity())))));
  return {};
}

Result<void> Statements::DeleteWhere(std::string_view condition) {
  LEVADA_TRY(tenure_.Execute("DELETE FROM " + table_ + Where(condition)));
  return {};
}

Result<std::uint64_t> Statements::DeleteSome(Row row, std::uint64_t count) {
  const std::string some = fmt::format("{}{} LIMIT {}", table_, Naming({&row, 1}), count);
  if (server_.is_mysql()) return tenure_.Execute("DELETE FROM " + some);
  return tenure_.Execute(fmt::format("DELETE FROM {0} WHERE ({1}) IN (SELECT {1} FROM {2})", table_,
                                     server_.is_sqlite() ? "_rowid_" : "tableoid, ctid", some));
}

Result<void> Statements::Read(const Fields& fields, std::string_view clauses, const SheetTaker& visit) {
  constexpr std::size_t kBytesAtOnce = 64 << 10;  // So few that the server reads on while these are used.
  Session& session = *LEVADA_TRY(tenure_.Writer());
  const auto columns = std::ranges::to<std::vector>(fields | std::views::transform(&Field::column));
  const Relation narrow = LEVADA_TRY(session.Narrow(binding_.target.relation, columns));
  const std::unique_ptr<Scan> scan = LEVADA_TRY(session.Select(narrow, clauses));
  while (std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(kBytesAtOnce))) {
    const std::shared_ptr<Sheet> read = Sheet::Of(LEVADA_TRY(fetched->decode()));
    auto rows = std::make_shared<Sheet>(read->size(), binding_.source->columns.size());
    for (std::size_t row = 0; row < read->size(); ++row) {
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (const Value value = read->row(row)[i]; value.has_text())
          rows->row(row)[*fields[i]->source] = rows->Keep(value.text());
      }
    }
    visit(std::move(rows));
  }
  return {};
}

Result<void> Statements::Fetch(Rows rows, const SheetTaker& visit) {
  while (!rows.empty()) {
    const Rows some = Take(rows, Portion(rows, MostListed(), identity()));
    LEVADA_TRY(Read(binding_.sourced, Naming(some) + " FOR UPDATE", visit));
  }
  return {};
}

Result<std::vector<std::uint64_t>> Statements::Count(Rows rows) {
  std::vector<std::uint64_t> counts(rows.size());
  for (std::size_t first = 0; !rows.empty();) {
    const Rows some = Take(rows, Portion(rows, 2 * MostCases(), identity(), 2));
    std::string cases;
    for (Row row : some)
      cases += fmt::format(" WHEN {} THEN {}", Equality(server_, identity(), row), first++);
    const std::string sql =
        fmt::format("SELECT CASE{} END, COUNT(*) FROM {}{} GROUP BY 1", cases, table_, Naming(some));
    for (const TextRow& found : LEVADA_TRY(LEVADA_TRY(tenure_.Writer())->Query(sql))) {
      if (const auto row = ParseNumber<std::size_t>(found[0].value_or("")))
        counts.at(*row) = ParseNumber<std::uint64_t>(*found[1]).value_or(0);
    }
  }
  return counts;
}

Result<bool> Statements::MayHaveAny(Rows rows) {
  const bool sieves = !binding_.is_key_indexed || binding_.key.size() == 1;
  while (!rows.empty()) {
    const std::size_t most = binding_.is_key_indexed ? (sieves ? 4000 : MostListed()) : rows.size();
    const Rows some = Take(rows, Portion(rows, most, binding_.key));
    const std::string where = sieves ? Where(Sieve(server_, binding_.key, some)) : Naming(some);
    if (LEVADA_TRY(QueryValue(*LEVADA_TRY(tenure_.Writer()),
                              fmt::format("SELECT 1 FROM {}{} LIMIT 1", table_, where))))
      return true;
  }
  return false;
}

Result<void> Statements::CopyTo(std::string_view table, std::string_view columns, Rows rows) {
  while (!rows.empty()) {
    LEVADA_TRY(
        tenure_.Execute(fmt::format("INSERT{0} INTO {1} ({2}){3} SELECT {2} FROM {4}{5}", Abort(server_),
                                    table, columns, server_.is_postgres() ? " OVERRIDING SYSTEM VALUE" : "",
                                    table_, Naming(Take(rows, Portion(rows, MostListed(), identity()))))));
  }
  return {};
}

Result<bool> TryWithoutDuplicates(Tenure& tenure, const std::function<Result<void>()>& work) {
  LEVADA_TRY(tenure.Execute("SAVEPOINT levada"));
  // MySQL would replace a savepoint of the same name, but only PostgreSQL's are ever nested.
  Result<void> outcome = work();
  if (!outcome) {
    // The session still has the code of an earlier duplicate if this error is not the database's.
    const bool is_its_last = outcome.error().message().contains(tenure.reader().error_code());
    if (!is_its_last || !MetDuplicate(tenure.reader())) return std::move(outcome).error();
    LEVADA_TRY(tenure.Execute("ROLLBACK TO SAVEPOINT levada"));
  }
  LEVADA_TRY(tenure.Execute("RELEASE SAVEPOINT levada"));
  return outcome.has_value();
}

}  // namespace levada::sql
