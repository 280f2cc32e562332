#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/strings.h"
#include "formats/avro/columns.h"
#include "formats/decode/changes.h"

namespace levada::decode {
namespace {

using avro::Kind;
using avro::Logical;
using enum ErrorKind;

constexpr avro::JsonRules kDebeziumRules{.binary_decimals = true, .quoted_json = true};

struct Equivalent {
  std::string_view name;  ///< Kafka Connect's name of a logical type, or of the type itself.
  Kind kind;
  Logical logical = Logical::kNone;
};

constexpr auto kEquivalents = std::to_array<Equivalent>({
    {"io.debezium.time.Date", Kind::kInt, Logical::kDate},
    {"io.debezium.time.Time", Kind::kInt, Logical::kTimeMillis},
    {"io.debezium.time.MicroTime", Kind::kLong, Logical::kTimeMicros},
    {"io.debezium.time.Timestamp", Kind::kLong, Logical::kLocalTimestampMillis},
    {"io.debezium.time.MicroTimestamp", Kind::kLong, Logical::kLocalTimestampMicros},
    {"io.debezium.time.ZonedTimestamp", Kind::kLong, Logical::kTimestampMicros},
    {"io.debezium.data.Json", Kind::kString, Logical::kJson},
    {"org.apache.kafka.connect.data.Date", Kind::kInt, Logical::kDate},
    {"org.apache.kafka.connect.data.Time", Kind::kInt, Logical::kTimeMillis},
    {"org.apache.kafka.connect.data.Timestamp", Kind::kLong, Logical::kLocalTimestampMillis},
    {"boolean", Kind::kBoolean},
    {"int8", Kind::kInt},
    {"int16", Kind::kInt},
    {"int32", Kind::kInt},
    {"int64", Kind::kLong},
    {"float", Kind::kFloat},
    {"float32", Kind::kFloat},
    {"double", Kind::kDouble},
    {"float64", Kind::kDouble},
    {"string", Kind::kString},
    {"bytes", Kind::kBytes},
});

/// A member that is an object; one with no members if it is missing or null.
Result<JsonObject> ObjectIn(const JsonObject& object, std::string_view name) {
  return JsonObject::Parse(object.Get(name).value_or("{}")).While("{}", name);
}

Result<avro::TypePtr> DecimalOf(const JsonObject& schema) {
  const JsonObject parameters = LEVADA_TRY(ObjectIn(schema, "parameters"));
  const int scale = ParseNumber<int>(parameters.Text("scale").value_or("")).value_or(-1);
  const int precision =
      ParseNumber<int>(parameters.Text("connect.decimal.precision").value_or("")).value_or(38);
  if (scale < 0 || scale > avro::kMaxDecimalDigits)
    return Fail(kBadData, "a decimal's scale is not supported");
  return avro::Decimal(std::clamp(precision, std::max(scale, 1), avro::kMaxDecimalDigits), scale);
}

/// Every field allows null, since a delete's image may hold only the key.
Result<avro::TypePtr> TypeOf(const JsonObject& schema, const std::string& place, int depth) {
  if (depth > avro::kMaxDepth / 4) return Fail(kBadData, "its schema nests too deeply");
  const std::string name = schema.Text("name").value_or(""), type = schema.Text("type").value_or("");
  if (name == "org.apache.kafka.connect.data.Decimal") return DecimalOf(schema);
  for (const std::string& word : {name, type}) {
    const auto* known = std::ranges::find(kEquivalents, word, &Equivalent::name);
    if (known != kEquivalents.end()) return avro::Primitive(known->kind, known->logical);
  }
  if (type == "array" || type == "map") {
    const JsonObject item = LEVADA_TRY(ObjectIn(schema, type == "map" ? "values" : "items"));
    const avro::TypePtr values = avro::Nullable(LEVADA_TRY(TypeOf(item, place, depth + 1)));
    return avro::Make({.kind = type == "map" ? Kind::kMap : Kind::kArray, .children = {values}});
  }
  if (type != "struct") return Fail(kBadData, "its schema has a type that Kafka Connect does not");

  avro::Type record{.kind = Kind::kRecord, .name = place};
  std::set<std::string> names;
  const std::vector<std::string_view> fields = LEVADA_TRY(JsonItems(schema.Get("fields").value_or("[]")));
  for (const std::string_view json : fields) {
    const JsonObject field = LEVADA_TRY(JsonObject::Parse(json));
    const std::string called = field.Text("field").value_or("");
    if (!names.insert(called).second) return Fail(kBadData, "two fields are called {}", called);
    const std::string inner = fmt::format("{}.f{}", place, record.fields.size());
    record.fields.emplace_back(called, avro::Nullable(LEVADA_TRY(TypeOf(field, inner, depth + 1))));
  }
  return avro::Make(std::move(record));
}

Result<Declared> DeclareDebezium(std::string_view types) {
  const avro::TypePtr envelope = LEVADA_TRY(TypeOf(LEVADA_TRY(JsonObject::Parse(types)), "row", 0));
  const auto after = std::ranges::find(envelope->fields, "after", &avro::Field::name);
  if (after == envelope->fields.end() || KnownOf(after->type)->kind != Kind::kRecord) {
    return Fail(kBadData, "its schema has no struct called after");
  }
  return Declared{KnownOf(after->type), avro::ColumnsOf(*KnownOf(after->type)), kDebeziumRules};
}

bool HasPayload(const JsonObject& message) {
  return message.members.size() == 2 && message.Find("schema") && message.Find("payload");
}

/// None if the key is not an object, as it is not with a converter other than JSON's.
std::vector<std::string> KeyColumns(std::string_view json) {
  if (json.empty()) return {};
  JsonObject key = JsonObject::Parse(json).value_or({});
  if (HasPayload(key)) key = ObjectIn(key, "payload").value_or({});
  std::vector<std::string> names;
  for (auto& [name, value] : key.members) {
    if (name != "__dbz__physicalTableIdentifier") names.push_back(std::move(name));
  }
  return names;
}

Result<Notice> OpenPayload(const JsonObject& change, std::string_view key) {
  const std::string op = change.Text("op").value_or("");
  // A schema change, a transaction's bounds, a heartbeat, or a message in PostgreSQL's log.
  const bool is_heartbeat = change.members.size() == 1 && change.Find("ts_ms");
  const bool is_bound = change.Find("status") && change.Find("event_count");
  if (op == "m" ||
      (op.empty() && (change.Find("tableChanges") || change.Find("ddl") || is_bound || is_heartbeat))) {
    return Notice();
  }
  const JsonObject source = LEVADA_TRY(ObjectIn(change, "source"));
  Notice notice{.kind = op == "t" ? Notice::Kind::kTruncate : Notice::Kind::kRows,
                .table = {source.Text("db").value_or(""), source.Text("table").value_or("")},
                .time = InstantOf(source.Integer("ts_ms"), std::chrono::milliseconds(1))};
  if (const std::optional<std::string> schema = source.Text("schema")) notice.table.database += "." + *schema;
  if (op == "t") return notice;

  constexpr std::array<std::string_view, 4> kOps{"r", "c", "u", "d"};
  if (!std::ranges::contains(kOps, op))
    return Fail(kBadData, "not Debezium's: its op is none of r, c, u, d and t");
  notice.op = static_cast<Op>(std::ranges::find(kOps, op) - kOps.begin());
  const std::string_view row = op == "d" ? "before" : "after";
  if (!change.Get(row)) return Fail(kBadData, "it has no {} image", row);
  if (op == "u") {
    notice.lacks_before = !change.Get("before");
    notice.images.push_back(LEVADA_TRY(ObjectIn(change, notice.lacks_before ? "after" : "before")));
  }
  notice.images.push_back(LEVADA_TRY(ObjectIn(change, row)));
  notice.key = KeyColumns(key);
  return notice;
}

Result<Notice> OpenDebezium(const JsonObject& message, std::string_view key) {
  if (!HasPayload(message)) return OpenPayload(message, key);
  if (!message.Get("payload")) return Notice();  // A tombstone.
  Notice notice = LEVADA_TRY(OpenPayload(LEVADA_TRY(ObjectIn(message, "payload")), key));
  notice.types = message.Get("schema").value_or("");
  return notice;
}

}  // namespace

const Dialect kDebeziumDialect{OpenDebezium, DeclareDebezium, kDebeziumRules};

}  // namespace levada::decode
