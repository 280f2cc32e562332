#include "compat/kettle/sync.h"

#include <algorithm>

#include "base/strings.h"
#include "compat/kettle/trigger_job.h"

namespace levada::compat::kettle {
namespace {

using Kind = Write::Kind;

template <typename... Args>
Error Refusal(Element step, fmt::format_string<Args...> format, Args&&... args) {
  return InStep(step, Fail(ErrorKind::kConfig, format, std::forward<Args>(args)...));
}

/// Whether the input gives the rows of one table, and only columns that levada can make of them.
bool ReadsWholeTable(const Query& query) {
  const auto is_computed = [](const Field& field) { return field.kind == Field::Kind::kExpression; };
  return query.table && query.has_others == query.has_star && std::ranges::none_of(query.fields, is_computed);
}

bool IsParameter(const Condition& condition) {
  return condition.operand.size() == 1 && condition.operand[0].Is("?");
}

/// Whether a condition is `COLUMN > (SELECT MAX(…) FROM target)`.
bool HasOwnWatermark(const Condition& condition, const Write& write) {
  const std::vector<Token>& operand = condition.operand;
  if (!condition.relation.starts_with('>') || operand.size() < 3 || !operand[0].Is("(")) return false;
  const std::size_t end = condition.sql.rfind(')');
  const std::size_t length = operand.back().begin - operand.front().end;
  if (end == std::string::npos || length > end) return false;
  const Result<Query> inner =
      Query::Parse(condition.sql.substr(end - length, length), write.stream.input->connection);
  return inner && !inner->greatest_of.empty() && inner->table == write.table;
}

/// Whether the values for an input's question marks say how far earlier runs came.
bool IsWatermark(const Stream& values, const Write& write) {
  if (values.input)
    return !values.input->query.greatest_of.empty() && values.input->query.table == write.table;
  return !values.fields.empty() && values.fields[0].kind == Field::Kind::kLastRun;
}

Result<Sync> RecognizePoll(const Write& write) {
  const Input& input = *write.stream.input;
  const Query& query = input.query;
  const auto refusal = [&] {
    return Refusal(input.step, "levada cannot tell what its ? stands for")
        .Hint(
            "it knows `COLUMN > ?` fed by MAX() of the target or by the date range, and `KEY = ?` fed by a "
            "trigger's log");
  };
  if (!query.is_plain || (input.parameters && !IsWatermark(*input.parameters, write))) return refusal();

  std::vector<Condition> kept;
  std::optional<Condition> lower;
  std::size_t explained = 0;
  for (const Condition& condition : query.conditions) {
    const bool is_range =
        condition.relation == "between" && condition.operand.size() == 3 && condition.parameters == 2;
    if (!lower && (is_range || (condition.relation.starts_with('>') && IsParameter(condition)) ||
                   HasOwnWatermark(condition, write))) {
      lower = condition;
    } else if (!lower || condition.column != lower->column || !condition.relation.starts_with('<') ||
               !IsParameter(condition)) {
      kept.push_back(condition);
      continue;
    }
    explained += condition.parameters;
  }
  const bool ends_now = explained == 2 && input.parameters->fields.size() == 2 &&
                        input.parameters->fields[1].kind == Field::Kind::kNow;
  if (!lower || explained != query.parameters || (explained > 1 && !ends_now)) return refusal();

  Sync sync{.write = write, .capture = "poll"};
  std::string cursor = lower->column;
  if (write.kind == Kind::kInsert && kept.empty() && ReadsWholeTable(query)) {
    sync.notes.push_back(
        fmt::format("a row of {} that changes replaces its earlier self", query.table->name));
  } else {
    // In a join, a column of that name may be another table's.
    const auto is_cursor = [&](const Field& field) { return IsSame(field, {.value = lower->column}); };
    const auto listed = std::ranges::find_if(query.fields, is_cursor);
    if (!query.table || (listed == query.fields.end() && !query.has_star)) {
      cursor = sync.added_column = "levada_cursor";
    } else if (listed != query.fields.end()) {
      cursor = listed->output;
    }
    sync.query = query.Rewrite(kept, sync.added_column.empty() ? "" : lower->spelling + " AS " + cursor);
  }
  sync.source_options.push_back({"cursor", cursor, input.step.place()});
  sync.notes.push_back(
      fmt::format("levada keeps its own place in {}, and its first run reads every row", lower->column));
  return sync;
}

/// The input's query with the order in which its rows reach `write`: of those with one key, the last wins.
std::string InOrder(const Write& write) {
  const Input& input = *write.stream.input;
  const bool is_mysql = input.connection.scheme == "mysql";
  std::string sql = input.query.text;
  std::string order = input.query.order;
  if (!write.stream.order.empty()) {
    sql = fmt::format("SELECT * FROM ({}) AS sorted", sql);
    order.clear();
  }
  const char quote = is_mysql ? '`' : '"';
  for (const auto& [field, rises] : write.stream.order) {
    std::string name;
    for (const char c : field.output) name.append(c == quote ? 2 : 1, c);
    // Kettle takes NULL for the least value, as all but PostgreSQL do.
    const std::string_view nulls = input.connection.scheme != "postgres" ? ""
                                   : rises                               ? " NULLS FIRST"
                                                                         : " NULLS LAST";
    order += fmt::format("{0}{1}{2}{1}{3}{4}", order.empty() ? "ORDER BY " : ", ", quote, name,
                         rises ? "" : " DESC", nulls);
  }
  if (order.empty()) return sql;
  // Without a limit, MySQL and MariaDB may drop the order of a subquery.
  return fmt::format("{} {}{}", sql, order, is_mysql ? " LIMIT 18446744073709551615" : "");
}

/// Checks that the older side of a comparison is the target as it stands.
Result<void> CheckReference(const Write& write) {
  const Comparison& comparison = *write.stream.comparison;
  const std::shared_ptr<const Input>& reference = comparison.reference->input;
  if (reference && reference->query.table == write.table && reference->query.conditions.empty()) return {};
  return Refusal(comparison.step,
                 "its reference rows are not all those of {}, which the result is written to",
                 write.table.name)
      .Hint(
          "levada compares with the target itself and needs no earlier snapshot: read that table, with no "
          "WHERE");
}

bool HasField(std::span<const Field> fields, const Field& field) {
  return std::ranges::any_of(fields, [&](const Field& other) { return IsSame(other, field); });
}

/// The key of a comparison, as the columns that `write` puts it in.
Result<std::vector<Assignment>> KeyOf(const Write& write) {
  const std::vector<Field>& compared = write.stream.comparison->keys;
  std::vector<Assignment> key = write.keys;
  if (key.empty()) {
    for (const Field& field : compared) {
      const auto is_it = [&](const Assignment& value) { return IsSame(value.field, field); };
      const auto found = std::ranges::find_if(write.values, is_it);
      if (found != write.values.end()) {
        key.push_back(*found);
      } else if (write.writes_others) {
        key.push_back({field.name, field});
      }
    }
  }
  const auto is_compared = [&](const Assignment& part) { return HasField(compared, part.field); };
  if (!key.empty() && key.size() == compared.size() && std::ranges::all_of(key, is_compared)) return key;
  return Refusal(write.step, "its key is not that of Merge rows");
}

/// Has `insert` update just the columns that `update` does.
Result<void> MergeUpdate(const Write& update, Write& insert) {
  const Comparison& comparison = *update.stream.comparison;
  for (const Assignment& value : update.values) {
    if (!value.is_updated || HasField(comparison.keys, value.field)) continue;
    const auto is_it = [&](const Assignment& other) {
      return EqualsIgnoringCase(other.column, value.column) && IsSame(other.field, value.field);
    };
    const auto inserted = std::ranges::find_if(insert.values, is_it);
    if (inserted == insert.values.end()) {
      return Refusal(update.step, "it updates '{}' in a way that no insert does", value.column);
    }
    inserted->is_updated = true;
    const bool varies =
        value.field.kind == Field::Kind::kColumn || value.field.kind == Field::Kind::kExpression;
    if (varies && !update.stream.flags.contains("identical") && !HasField(comparison.values, value.field)) {
      return Refusal(comparison.step, "it does not compare '{}', which step '{}' updates", value.field.name,
                     update.step["name"].text())
          .Hint("levada compares all that it updates: add the field to the values, or do not update it");
    }
  }
  return {};
}

/// A row that is 'deleted' has the reference's fields, so to update the target with it changes nothing,
/// unless those are other than the target's own columns.
bool MarksDeleted(const Write& write) {
  if (write.stream.flags.size() == 1) return true;
  return std::ranges::any_of(write.values, [&](const Assignment& value) {
    const Result<Field> own = write.stream.comparison->reference->Find(value.field.output);
    return value.is_updated && own &&
           (own->kind == Field::Kind::kConstant || own->kind == Field::Kind::kExpression);
  });
}

Result<Sync> RecognizeDiff(std::span<const Write> writes) {
  const Write* insert = nullptr;
  const Write* update = nullptr;
  Sync sync{.capture = "diff", .deletes = false};
  for (const Write& write : writes) {
    if (write.stream.comparison != writes[0].stream.comparison || write.truncates) {
      return Refusal(write.step, "it writes {} apart from the comparison", write.table.name);
    }
    LEVADA_TRY(KeyOf(write));
    for (const std::string& flag : write.stream.flags) {
      const bool upserts = write.kind == Kind::kUpsert;
      if (flag == "new" && (upserts || write.kind == Kind::kInsert) && insert == nullptr) {
        insert = &write;
      } else if (flag == "changed" && (upserts || write.kind == Kind::kUpdate) && update == nullptr) {
        update = &write;
      } else if (flag == "deleted" && write.kind == Kind::kDelete) {
        sync.deletes = true;
      } else if (flag == "new" || flag == "changed" || !(upserts || write.kind == Kind::kUpdate)) {
        return Refusal(write.step, "what it does to rows that are '{}' does not make the tables equal", flag);
      } else if (flag == "deleted" && MarksDeleted(write)) {
        return Refusal(write.step,
                       "it marks the rows that are 'deleted', which levada would leave as they are")
            .Hint("delete them, or mark them in a second file");
      }
    }
  }
  const Stream& stream = writes[0].stream;
  if (insert == nullptr)
    return Refusal(stream.comparison->step, "no step inserts the rows that it calls 'new'");
  if (!stream.input || stream.input->parameters) {
    return Refusal(stream.comparison->step, "its newer rows are not those of one query with no ?");
  }
  LEVADA_TRY(CheckReference(*insert));
  sync.write = *insert;
  sync.write.kind = Kind::kUpsert;
  sync.write.keys = LEVADA_TRY(KeyOf(*insert));
  if (insert->writes_others) {
    return Refusal(insert->step, "it writes whatever fields come").Hint("tick 'Specify database fields'");
  }
  for (Assignment& value : sync.write.values) value.is_updated = false;
  if (update != nullptr) LEVADA_TRY(MergeUpdate(*update, sync.write));
  sync.query = stream.input->query.text;
  return sync;
}

}  // namespace

Result<Sync> Recognize(std::span<const Write> writes, std::span<const Write> marks) {
  const Write& write = writes[0];
  if (write.stream.comparison) return RecognizeDiff(writes);
  if (const auto of_job = [&](const Write& each) { return MarkFor(each, marks) != nullptr; };
      std::ranges::all_of(writes, of_job)) {
    return RecognizeTriggerJob(writes, marks);
  }
  if (writes.size() > 1) {
    return Refusal(writes[1].step, "step '{}' writes {} too", write.step["name"].text(), write.table.name);
  }

  const Query& query = write.stream.input->query;
  const auto has_watermark = [&](const Condition& condition) { return HasOwnWatermark(condition, write); };
  if (query.parameters > 0 || std::ranges::any_of(query.conditions, has_watermark)) {
    if (write.truncates)
      return Refusal(write.step, "it empties its table, and is given only the latest rows");
    return RecognizePoll(write);
  }
  if (!write.truncates) return Sync{.write = write, .capture = "copy", .query = InOrder(write)};
  return Sync{.write = write,
              .capture = "diff",
              .query = ReadsWholeTable(query) && query.conditions.empty() ? "" : query.text,
              .notes = {fmt::format("{} is made equal to the input, and is never empty meanwhile",
                                    write.table.name)}};
}

}  // namespace levada::compat::kettle
