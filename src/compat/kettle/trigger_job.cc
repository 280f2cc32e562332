#include "compat/kettle/trigger_job.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "compat/translation.h"

namespace levada::compat::kettle {
namespace {

/// The input that lists the pending keys, if `write` is part of such a job.
const Input& HeadOf(const Write& write) {
  const Input& input = *write.stream.input;
  return input.parameters && input.parameters->input ? *input.parameters->input : input;
}

/// Digits are the one spelling of a truth value that every database takes as text.
std::string AsFlag(const std::string& literal) {
  return literal == "true" ? "1" : literal == "false" ? "0" : literal;
}

/// The value of `COLUMN = CONSTANT`.
std::optional<std::string> ConstantOf(const Condition& condition) {
  if (condition.relation != "=" || condition.operand.size() != 1) return std::nullopt;
  const Token& value = condition.operand[0];
  if (value.is_literal()) return value.text;
  if (!value.Is("true") && !value.Is("false")) return std::nullopt;
  return AsFlag(AsciiLower(value.text));
}

/// Whether a condition chooses among inserts, updates and deletes.
bool TestsOperation(const Condition& condition) {
  constexpr auto kNames = std::to_array<std::string_view>({"i", "u", "d", "insert", "update", "delete"});
  return (condition.relation == "=" || condition.relation == "in") &&
         std::ranges::all_of(condition.operand, [&](const Token& token) {
           return token.Is("(") || token.Is(",") || token.Is(")") ||
                  (token.is_literal() && std::ranges::contains(kNames, AsciiLower(token.text)));
         });
}

/// What a field of the look-up is, if its query only hands on one of the log's.
Field Resolve(const Field& field, const Input& input) {
  if (field.kind != Field::Kind::kParameter || !input.parameters) return field;
  std::size_t place = 0;
  for (const Field& listed : input.query.fields) {
    if (listed.output == field.output) break;
    place += listed.kind == Field::Kind::kParameter ? 1 : 0;
  }
  return place < input.parameters->fields.size() ? input.parameters->fields[place] : field;
}

struct Flag {
  std::string column, pending, done;
};

std::optional<Flag> FlagOf(const Write& mark) {
  for (const Condition& condition : HeadOf(mark).query.conditions) {
    const std::optional<std::string> pending = ConstantOf(condition);
    for (const Assignment& value : mark.values) {
      const Field field = Resolve(value.field, *mark.stream.input);
      if (pending && EqualsIgnoringCase(value.column, condition.column) && value.is_updated &&
          field.kind == Field::Kind::kConstant && field.value != *pending) {
        return Flag{condition.column, *pending, field.is_number ? AsFlag(field.value) : field.value};
      }
    }
  }
  return std::nullopt;
}

std::string NameIn(const Table& table, const Table& home) {
  return table.schema == home.schema ? table.name : table.schema + "." + table.name;
}

/// The options that say what the log's columns are, for the branch that ends in `write`.
Result<std::vector<Setting>> DescribeLog(const Write& write, const Write& mark) {
  const Input& lookup = *write.stream.input;
  const Input& head = HeadOf(write);
  const Place place = head.step.place();
  if (!lookup.runs_for_each_row || !lookup.query.table || lookup.query.table->server != mark.table.server) {
    return InStep(lookup.step,
                  Fail(ErrorKind::kConfig, "it must read one table on the log's server, for each row"));
  }
  std::vector<std::string> key;
  std::vector<std::string> log_key;
  std::size_t parameter = std::ranges::count(lookup.query.fields, Field::Kind::kParameter, &Field::kind);
  for (const Condition& condition : lookup.query.conditions) {
    const std::vector<Field>& given = lookup.parameters->fields;
    if (condition.relation != "=" || condition.operand.size() != 1 || condition.parameters != 1 ||
        parameter >= given.size() || given[parameter].kind != Field::Kind::kColumn) {
      return InStep(lookup.step,
                    Fail(ErrorKind::kConfig, "`{}` is no look-up by a column of the log", condition.sql));
    }
    key.push_back(condition.column);
    log_key.push_back(given[parameter++].value);
  }
  const Flag flag = *FlagOf(mark);
  std::vector<Setting> options{
      MakeList("key", place, key),          {"log_table", NameIn(mark.table, *lookup.query.table), place},
      MakeList("log_key", place, log_key),  {"log_flag", flag.column, place},
      {"log_pending", flag.pending, place}, {"log_done", flag.done, place}};
  for (const Condition& condition : head.query.conditions) {
    if (condition.column == flag.column) continue;
    if (!TestsOperation(condition) || options.back().key == "log_operation") {
      return InStep(head.step,
                    Fail(ErrorKind::kConfig, "`{}` tests neither the flag nor the operation", condition.sql));
    }
    options.push_back({"log_operation", condition.column, place});
  }
  return options;
}

Result<void> CheckMark(const Write& mark) {
  const Flag flag = *FlagOf(mark);
  for (const Assignment& value : mark.values) {
    const auto is_key = [&](const Assignment& key) { return EqualsIgnoringCase(key.column, value.column); };
    if (value.is_updated && !EqualsIgnoringCase(value.column, flag.column) &&
        std::ranges::none_of(mark.keys, is_key)) {
      return InStep(mark.step,
                    Fail(ErrorKind::kConfig, "it sets '{}', and levada sets only the flag", value.column));
    }
  }
  return {};
}

}  // namespace

bool IsMark(const Write& write) {
  return (write.kind == Write::Kind::kUpsert || write.kind == Write::Kind::kUpdate) &&
         HeadOf(write).query.table == write.table && FlagOf(write);
}

const Write* MarkFor(const Write& write, std::span<const Write> marks) {
  const auto found =
      std::ranges::find_if(marks, [&](const Write& mark) { return &HeadOf(mark) == &HeadOf(write); });
  return found == marks.end() ? nullptr : &*found;
}

Result<Sync> RecognizeTriggerJob(std::span<const Write> writes, std::span<const Write> marks) {
  // Each operation may have a branch of its own. The one that inserts says most.
  const auto inserts = [](const Write& write) {
    return write.stream.input->parameters &&
           (write.kind == Write::Kind::kUpsert || write.kind == Write::Kind::kInsert);
  };
  const auto main = std::ranges::find_if(writes, inserts);
  if (main == writes.end() || main->truncates) {
    return InStep(writes[0].step, Fail(ErrorKind::kConfig, "no step adds the rows that the log names to {}",
                                       writes[0].table.name));
  }
  const Write& mark = *MarkFor(*main, marks);
  for (const Write& write : writes) {
    LEVADA_TRY(CheckMark(*MarkFor(write, marks)));
    const auto is_in_main = [&](const Assignment& value) {
      return std::ranges::any_of(main->values, [&](const Assignment& other) {
        return EqualsIgnoringCase(other.column, value.column) && IsSame(other.field, value.field);
      });
    };
    const bool reads_the_same = write.stream.input->query.table == main->stream.input->query.table;
    if (MarkFor(write, marks)->table != mark.table ||
        (write.kind != Write::Kind::kDelete &&
         !(reads_the_same && std::ranges::all_of(write.values, is_in_main)))) {
      return InStep(write.step, Fail(ErrorKind::kConfig, "it fills {} in another way than step '{}'",
                                     write.table.name, main->step["name"].text()));
    }
  }
  Sync sync{.write = *main, .capture = "trigger", .source_options = LEVADA_TRY(DescribeLog(*main, mark))};
  sync.notes.push_back(
      fmt::format("every insert, update and delete that {} names is applied, after a first copy of {}",
                  mark.table.name, main->stream.input->query.table->name));
  return sync;
}

}  // namespace levada::compat::kettle
