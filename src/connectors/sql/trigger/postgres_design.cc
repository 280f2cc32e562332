#include <algorithm>

#include "connectors/sql/trigger/design.h"
#include "connectors/sql/trigger/phrases.h"
#include "databases/postgres/conditions.h"

namespace levada::sql::trigger {
namespace {

constexpr Engine kPostgres = Engine::kPostgres;
constexpr std::string_view kPostgresNow = "(extract(epoch FROM statement_timestamp()) * 1000000)::bigint";

/// An image is the text of the whole row, so the function names no column and no change of the table can
/// break it. Its settings make that text the same whoever writes.
constexpr std::string_view kFunction =
    R"(CREATE FUNCTION {}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO, YMD' SET IntervalStyle = postgres
SET extra_float_digits = 3 SET lc_monetary FROM CURRENT AS {})";

constexpr std::string_view kFunctionBody = R"(DECLARE
  id bigint;
  moment bigint := {now};
BEGIN
  IF to_regclass({log_literal}) IS NULL THEN
    RETURN NULL;
  ELSIF TG_OP = 'TRUNCATE' THEN
    {insert} VALUES ('T', moment, NULL);
    RETURN NULL;
  END IF;
{body}  RETURN NULL;
END)";

constexpr std::string_view kLogChange = R"(  IF TG_OP = 'INSERT' THEN
    {insert} VALUES ('I', moment, NEW::text);
  ELSIF TG_OP = 'DELETE' THEN
    {insert} VALUES ('D', moment, OLD::text);
  ELSE
    {insert} VALUES ('B', moment, OLD::text) RETURNING levada_id INTO id;
    INSERT INTO {log} (levada_id, levada_op, levada_time, levada_row) VALUES (id, 'U', moment, NEW::text);
  END IF;
)";

constexpr std::string_view kLookUpBoth = R"(  IF {condition} THEN
    IF TG_OP <> 'INSERT' THEN {insert} VALUES ('B', moment, OLD::text); END IF;
    IF TG_OP <> 'DELETE' THEN {insert} VALUES ('B', moment, NEW::text); END IF;
  END IF;
)";

/// What another trigger does to the table is logged before the change that fired it, if that trigger runs
/// first. So once a transaction has logged at some depth, its shallower changes are looked up as well.
constexpr std::string_view kNoteDepth = R"(  IF pg_trigger_depth() > greatest(1, {deepest}) THEN
    PERFORM set_config('{setting}', pg_trigger_depth()::text, true);
  END IF;
)";

/// The log has every row, whatever the table's grants and policies allow, and its function writes any entry.
/// So neither may keep what ALTER DEFAULT PRIVILEGES gave it.
constexpr std::string_view kRevokeDefaults = R"(DECLARE
  account text;
BEGIN
  FOR account IN
    SELECT grantee::regrole::text FROM pg_class, aclexplode(relacl)
    WHERE oid = {log}::regclass AND grantee NOT IN (0, relowner)
    UNION SELECT grantee::regrole::text FROM pg_proc, aclexplode(proacl)
    WHERE oid = ({log} || '()')::regprocedure AND grantee NOT IN (0, proowner)
    UNION SELECT 'PUBLIC'
  LOOP
    EXECUTE format('REVOKE ALL ON %1$s FROM %2$s; REVOKE ALL ON FUNCTION %1$s() FROM %2$s', {log}, account);
  END LOOP;
END)";

/// As a literal in which nothing need be escaped.
std::string InDollars(std::string_view body) {
  std::string quote = "$levada$";
  while (body.contains(quote)) quote.insert(1, "_");
  return fmt::format("{0}\n{1} {0}", quote, body);
}

std::string Oid(const TableName& table) {
  return fmt::format("to_regclass({})", NameLiteral(kPostgres, QuoteName(kPostgres, table)));
}

/// With a deferred key, two rows may have one key for a while, and their changes cannot be applied in turn.
std::string CreateFunction(const Capture& capture, bool has_deferred_key) {
  using fmt::arg;
  const std::string log = QuoteName(kPostgres, capture.log);
  const std::string insert = fmt::format("INSERT INTO {} (levada_op, levada_time, levada_row)", log);
  const Names key = KeyNames(*capture.table.schema);
  std::string body;
  std::string condition;
  if (capture.only_blind_spots) {
    for (const std::string& column : key) {
      condition += fmt::format("{0}to_jsonb(OLD) ->> {1} IS DISTINCT FROM to_jsonb(NEW) ->> {1}",
                               condition.empty() ? "" : " OR ", NameLiteral(kPostgres, column));
    }
  } else {
    body = fmt::format(kLogChange, arg("insert", insert), arg("log", log));
    if (has_deferred_key && !key.empty()) {
      condition = "true";
    } else if (!key.empty()) {
      const std::string setting = "levada.depth_" + Digest(log);
      const std::string deepest = fmt::format("nullif(current_setting('{}', true), '')::int", setting);
      body += fmt::format(kNoteDepth, arg("deepest", deepest), arg("setting", setting));
      condition = "pg_trigger_depth() < " + deepest;
    }
  }
  if (!condition.empty())
    body += fmt::format(kLookUpBoth, arg("condition", condition), arg("insert", insert));
  return fmt::format(
      kFunction, log,
      InDollars(fmt::format(kFunctionBody, arg("now", kPostgresNow), arg("insert", insert),
                            arg("log_literal", NameLiteral(kPostgres, log)), arg("body", body))));
}

std::vector<std::string> Installation(const Capture& capture, bool has_deferred_key) {
  const std::string log = QuoteName(kPostgres, capture.log);
  const std::string table = QuoteName(kPostgres, capture.table.schema->name);
  const std::string on_rows = QuoteName(kPostgres, capture.log.table + "_r");
  const std::string on_truncate = QuoteName(kPostgres, capture.log.table + "_t");
  return {
      fmt::format(
          "CREATE TABLE {} (\n  levada_id bigserial,\n  levada_op char(1),\n  levada_time bigint NOT NULL,\n"
          "  levada_batch bigint NOT NULL DEFAULT 0,\n  levada_row text,\n  PRIMARY KEY (levada_id, "
          "levada_op)\n)",
          log),
      fmt::format("CREATE INDEX ON {} (levada_batch, levada_id, levada_op)", log),
      CreateFunction(capture, has_deferred_key),
      "DO " + InDollars(fmt::format(kRevokeDefaults, fmt::arg("log", NameLiteral(kPostgres, log)))),
      fmt::format("CREATE TRIGGER {} AFTER {} ON {} FOR EACH ROW EXECUTE FUNCTION {}()", on_rows,
                  capture.only_blind_spots ? "UPDATE" : "INSERT OR UPDATE OR DELETE", table, log),
      fmt::format("CREATE TRIGGER {} AFTER TRUNCATE ON {} FOR EACH STATEMENT EXECUTE FUNCTION {}()",
                  on_truncate, table, log),
      // Otherwise what a subscription writes would fire neither.
      fmt::format("ALTER TABLE {} ENABLE ALWAYS TRIGGER {}, ENABLE ALWAYS TRIGGER {}", table, on_rows,
                  on_truncate)};
}

/// A partition may be truncated, detached or attached without a trigger's knowing.
Result<void> MarkPartitions(Session& session, const TableName& table, Survey& survey) {
  const std::vector<TextRow> children = LEVADA_TRY(session.Query(fmt::format(
      "WITH RECURSIVE below AS (SELECT inhrelid FROM pg_inherits WHERE inhparent = {0}"
      " UNION SELECT i.inhrelid FROM pg_inherits i JOIN below b ON i.inhparent = b.inhrelid)"
      " SELECT c.relname, c.relfilenode, (pg_relation_size(c.oid) > 0)::int, (c.relispartition AND"
      " ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped"
      " ORDER BY attnum) = ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = {0} AND attnum > 0"
      " AND NOT attisdropped ORDER BY attnum))::int FROM below JOIN pg_class c ON c.oid = inhrelid",
      Oid(table))));
  for (const TextRow& child : children) {
    if (NumberIn(child, 3) == 0) {
      return Fail(ErrorKind::kConfig,
                  "{} inherits from it, or is a partition with its columns in another order",
                  child[0].value_or(""))
          .Hint("capture that table by itself and `exclude` this one, or use capture=diff");
    }
    survey.marks.push_back({"storage " + child[1].value_or(""), NumberIn(child, 2) != 0});
  }
  return {};
}

/// A trigger sees a virtual generated column as NULL.
Result<void> ReadVirtualColumns(Session& session, const Relation& table, Survey& survey) {
  if (std::ranges::none_of(table.facts, &ColumnFacts::is_generated)) return {};
  for (const TextRow& row : LEVADA_TRY(session.Query(
           fmt::format("SELECT attname, format('CAST(%s AS %s)', pg_get_expr(adbin, adrelid), "
                       "format_type(atttypid, atttypmod))"
                       " FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
                       " WHERE attrelid = {} AND attgenerated = 'v'",
                       Oid(table.schema->name))))) {
    survey.formulas[row[0].value_or("")] = row[1].value_or("");
    survey.marks.push_back({"formula " + row[1].value_or("")});
  }
  return {};
}

class Postgres final : public Design {
 public:
  Result<Survey> Inspect(Session& session, const Capture& capture) const override {
    const TableName& table = capture.table.schema->name;
    const TextRow facts =
        LEVADA_TRY(session.Query(fmt::format("SELECT ({0} IS NOT NULL)::int, (SELECT count(*) FROM pg_index "
                                             "WHERE indrelid = {1} AND NOT indimmediate),"
                                             " (SELECT string_agg(xmin::text, ' ' ORDER BY attnum) FROM "
                                             "pg_attribute WHERE attrelid = {1} AND attnum > 0), ({2})::int, "
                                             "row_security_active({1})::int",
                                             Oid(capture.log), Oid(table), postgres::IsUnlogged(Oid(table)))))
            .at(0);
    if (NumberIn(facts, 3) != 0) {
      return Fail(ErrorKind::kConfig,
                  "it is UNLOGGED, wholly or in part, so a crash empties it and fires no trigger")
          .Hint("ALTER TABLE ... SET LOGGED, or use capture=diff");
    }
    if (NumberIn(facts, 4) != 0) {
      return Fail(ErrorKind::kConfig, "row-level security applies to it, but a trigger logs every row")
          .Hint("give the account BYPASSRLS, or use capture=poll or diff with row_security=true");
    }
    // A catalog's row gets a new xmin when it is altered, even if it is altered back.
    Survey survey{.installation = Installation(capture, NumberIn(facts, 1) > 0),
                  .marks = {{"columns " + facts[2].value_or("")}}};
    LEVADA_TRY(MarkPartitions(session, table, survey));
    LEVADA_TRY(ReadVirtualColumns(session, capture.table, survey));

    const std::vector<TextRow> triggers = LEVADA_TRY(session.Query(
        fmt::format("SELECT oid || ' ' || xmin, (tgrelid = {})::int, (tgenabled = 'A')::int FROM pg_trigger"
                    " WHERE tgfoid = to_regprocedure({})",
                    Oid(table), NameLiteral(kPostgres, QuoteName(kPostgres, capture.log) + "()"))));
    std::int64_t on_table = 0;
    bool are_enabled = true;
    for (const TextRow& trigger : triggers) {
      survey.marks.push_back({"trigger " + trigger[0].value_or("")});
      on_table += NumberIn(trigger, 1);
      are_enabled = are_enabled && NumberIn(trigger, 2) != 0;
    }
    survey.is_in_place = NumberIn(facts, 0) != 0 && on_table == 2 && are_enabled;
    return survey;
  }

  Result<std::vector<std::string>> Removal(Session& /*session*/, const TableName& log) const override {
    return std::vector{fmt::format("DROP FUNCTION IF EXISTS {}() CASCADE", QuoteName(kPostgres, log)),
                       fmt::format("DROP TABLE IF EXISTS {}", QuoteName(kPostgres, log))};
  }

  // Less than the second after which a waiting application would look for a deadlock, and be its victim.
  [[nodiscard]] std::vector<std::string> preamble() const override { return {"SET lock_timeout = '300ms'"}; }

  [[nodiscard]] std::string_view now() const override { return kPostgresNow; }

  [[nodiscard]] std::string Entries(const Capture& capture, std::string_view condition) const override {
    std::string columns;
    for (const Column& column : capture.table.schema->columns) {
      const auto formula = capture.formulas.find(column.name);
      columns +=
          fmt::format(", {}{}", formula == capture.formulas.end() ? "image." : formula->second + " AS ",
                      QuoteName(kPostgres, column.name));
    }
    return fmt::format("SELECT levada_id, levada_op{} FROM {}, CAST(levada_row AS {}) AS image WHERE {}",
                       columns, QuoteName(kPostgres, capture.log),
                       QuoteName(kPostgres, capture.table.schema->name), condition);
  }

  [[nodiscard]] std::string EntrySize(const Capture& /*capture*/) const override {
    return "octet_length(levada_row)";
  }
};

}  // namespace

const Design& PostgresDesign() {
  static const Postgres kDesign;
  return kDesign;
}

}  // namespace levada::sql::trigger
