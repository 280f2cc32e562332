#include "formats/hive/metastore.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ranges>

#include "base/percent_text.h"
#include "base/strings.h"

namespace levada::hive {
namespace {

using Type = Value::Type;

constexpr std::uint16_t kUsualPort = 9083;

/// The numbers of the fields of Hive's structs.
namespace of_table {
enum : std::uint8_t { kName = 1, kDatabase, kOwner, kStorage = 7, kPartitionKeys, kParameters, kType = 12 };
}
namespace of_storage {
enum : std::uint8_t { kColumns = 1, kLocation, kInputFormat, kOutputFormat, kSerde = 7 };
}
namespace of_serde {
enum : std::uint8_t { kClass = 2, kParameters };
}
namespace of_partition {
enum : std::uint8_t { kValues = 1, kDatabase, kTable, kStorage = 6, kParameters };
}

/// As Hadoop finds it.
std::string UserName() {
  if (const char* name = std::getenv("HADOOP_USER_NAME"); name != nullptr && *name != '\0') return name;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  ::getpwuid_r(::geteuid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : "levada";
}

std::vector<Column> ColumnsOf(const Value& list) {
  std::vector<Column> columns;
  columns.reserve(list.items.size());
  for (const Value& column : list.items) columns.emplace_back(column[1].text, column[2].text, column[3].text);
  return columns;
}

Value ValueOf(const std::vector<Column>& columns) {
  Value list = Value::List(Type::kStruct, {});
  for (const auto& [name, type, comment] : columns) {
    list.items.push_back(Value::Struct(
        {Value::Text(name), Value::Text(type), comment.empty() ? Value() : Value::Text(comment)}));
  }
  return list;
}

Table TableOf(const Value& whole) {
  const Value& storage = whole[of_table::kStorage];
  return {.database = whole[of_table::kDatabase].text,
          .name = whole[of_table::kName].text,
          .location = storage[of_storage::kLocation].text,
          .columns = ColumnsOf(storage[of_storage::kColumns]),
          .partition_keys = ColumnsOf(whole[of_table::kPartitionKeys]),
          .input_format = storage[of_storage::kInputFormat].text,
          .output_format = storage[of_storage::kOutputFormat].text,
          .serde = storage[of_storage::kSerde][of_serde::kClass].text,
          .serde_parameters = storage[of_storage::kSerde][of_serde::kParameters].AsTextMap(),
          .parameters = whole[of_table::kParameters].AsTextMap(),
          .whole = whole};
}

Value StorageOf(const Table& table, const std::string& location) {
  Value storage = table.whole[of_table::kStorage];
  Value serde = storage[of_storage::kSerde];
  serde.Set(of_serde::kClass, Value::Text(table.serde));
  serde.Set(of_serde::kParameters, Value::TextMap(table.serde_parameters));
  storage.Set(of_storage::kColumns, ValueOf(table.columns));
  storage.Set(of_storage::kLocation, Value::Text(location));
  storage.Set(of_storage::kInputFormat, Value::Text(table.input_format));
  storage.Set(of_storage::kOutputFormat, Value::Text(table.output_format));
  storage.Set(of_storage::kSerde, std::move(serde));
  return storage;
}

Value ValueOf(const Table& table) {
  Value whole = table.whole;
  whole.Set(of_table::kName, Value::Text(table.name));
  whole.Set(of_table::kDatabase, Value::Text(table.database));
  whole.Set(of_table::kStorage, StorageOf(table, table.location));
  whole.Set(of_table::kPartitionKeys, ValueOf(table.partition_keys));
  whole.Set(of_table::kParameters, Value::TextMap(table.parameters));
  return whole;
}

}  // namespace

Result<Url> ParseAddress(std::string_view text) {
  constexpr std::string_view kScheme = "thrift://";
  std::string joined;
  for (std::string_view host : SplitList(text, ',')) {
    if (!joined.empty() && host.starts_with(kScheme)) host.remove_prefix(kScheme.size());
    joined.append(joined.empty() ? "" : ",").append(host);
  }
  Result<Url> url = Url::Parse(joined);
  if (!url || url->scheme != "thrift" || url->hosts.empty() || !url->user.empty() || url->password ||
      !url->query.empty()) {
    return Fail(ErrorKind::kConfig, "a metastore's address has the form thrift://host:port");
  }
  for (Url::Host& host : url->hosts) host.port = host.port.value_or(kUsualPort);
  return url;
}

Result<Metastore> Metastore::Connect(const Url& address, std::chrono::milliseconds patience,
                                     const std::stop_token& stop) {
  const auto connect = [&](const Url::Host& host) -> Result<Metastore> {
    const std::string name = fmt::format("the metastore at {}:{}", host.name, *host.port);
    ThriftClient client = LEVADA_TRY(ThriftClient::Connect(host, patience, stop).While("reaching {}", name));
    // It makes directories as this user.
    Result<Value> greeted =
        client.Call("set_ugi", Value::Struct({Value::Text(UserName()), Value::Texts({})}));
    if (greeted) return Metastore(std::move(client), name);
    return std::move(greeted)
        .error()
        .While("greeting {}", name)
        .Hint("levada speaks neither Kerberos nor TLS to it");
  };
  for (const Url::Host& host : address.hosts | std::views::take(address.hosts.size() - 1)) {
    if (Result<Metastore> reached = connect(host); reached || stop.stop_requested()) return reached;
  }
  return connect(address.hosts.back());
}

Result<Value> Metastore::Call(const std::string& method, std::initializer_list<Value> arguments,
                              Throws throws) {
  return Judge(client_.Call(method, Value::Struct(arguments)), method, throws);
}

Result<Value> Metastore::Judge(Result<Value> answer, const std::string& method, Throws throws) const {
  Value fields = LEVADA_TRY(std::move(answer).While("calling {} of {}", method, name_));
  if (!fields) return Fail(ErrorKind::kConfig, "{} has no method {}", name_, method);
  if (fields.items.empty()) return Value();
  Value& outcome = fields.items.front();
  if (outcome.id == 0) return std::move(outcome);
  if (outcome.id == throws.harmless) return Value();
  return Fail(outcome.id == throws.invalid ? ErrorKind::kConfig : ErrorKind::kTransient, "{} refused {}: {}",
              name_, method, outcome[1].text);
}

Result<bool> Metastore::HasDatabase(const std::string& name) {
  return static_cast<bool>(LEVADA_TRY(Call("get_database", {Value::Text(name)}, {.harmless = 1})));
}

Result<void> Metastore::CreateDatabase(const std::string& name) {
  LEVADA_TRY(Call("create_database", {Value::Struct({Value::Text(name)})}, {.harmless = 1, .invalid = 2}));
  return {};
}

Result<std::optional<Table>> Metastore::FindTable(const std::string& database, const std::string& name) {
  const Value names = Value::Struct({Value::Text(database), Value::Text(name)});
  // Hive has the first from 2.3 on, and the second up to 4.0.0.
  Result<Value> answer = client_.Call("get_table_req", Value::Struct({names}));
  const bool is_old = answer && !*answer;
  if (is_old) answer = client_.Call("get_table", names);
  const Value found = LEVADA_TRY(Judge(std::move(answer), "get_table", {.harmless = 2}));
  return found ? std::optional(TableOf(is_old ? found : found[1])) : std::nullopt;
}

Result<void> Metastore::CreateTable(const Table& table) {
  Table external = table;
  external.parameters["EXTERNAL"] = "TRUE";
  Value whole = ValueOf(external);
  whole.Set(of_table::kType, Value::Text("EXTERNAL_TABLE"));
  if (!whole[of_table::kOwner]) whole.Set(of_table::kOwner, Value::Text(UserName()));
  LEVADA_TRY(Call("create_table", {whole}, {.invalid = 2}));
  return {};
}

Result<void> Metastore::AlterTable(const Table& table, bool cascade) {
  Parameters context{{"DO_NOT_UPDATE_STATS", "true"}};  // Or it would list the table's files.
  if (cascade) context["CASCADE"] = "true";
  LEVADA_TRY(Call("alter_table_with_environment_context",
                  {Value::Text(table.database), Value::Text(table.name), ValueOf(table),
                   Value::Struct({Value::TextMap(context)})},
                  {.invalid = 1}));
  return {};
}

Result<void> Metastore::DropTable(const Table& table) {
  const Value with_files = Value::Bool(false);
  LEVADA_TRY(Call("drop_table", {Value::Text(table.database), Value::Text(table.name), with_files},
                  {.harmless = 1}));
  return {};
}

Result<std::set<PartitionValues>> Metastore::Partitions(const Table& table) {
  const Value all{.type = Type::kI16, .number = -1};
  const Value names = LEVADA_TRY(
      Call("get_partition_names", {Value::Text(table.database), Value::Text(table.name), all}, {}));
  std::set<PartitionValues> partitions;
  for (const Value& name : names.items) {
    PartitionValues values;
    for (const auto part : name.text | std::views::split('/')) {
      const std::string_view pair(part);
      values.push_back(PercentDecoded(pair.substr(pair.find('=') + 1)));
    }
    partitions.insert(std::move(values));
  }
  return partitions;
}

Result<void> Metastore::AddPartitions(const Table& table, std::span<const Partition> partitions) {
  Value list = Value::List(Type::kStruct, {});
  for (const auto& [values, location] : partitions) {
    Value& partition = list.items.emplace_back();
    partition.Set(of_partition::kValues, Value::Texts(values));
    partition.Set(of_partition::kDatabase, Value::Text(table.database));
    partition.Set(of_partition::kTable, Value::Text(table.name));
    partition.Set(of_partition::kStorage, StorageOf(table, location));
    partition.Set(of_partition::kParameters, Value::TextMap({}));
  }
  const Value if_absent = Value::Bool(true);
  const Value with_result = Value::Bool(false);
  LEVADA_TRY(Call(
      "add_partitions_req",
      {Value::Struct({Value::Text(table.database), Value::Text(table.name), list, if_absent, with_result})},
      {.invalid = 1}));
  return {};
}

Result<void> Metastore::DropPartition(const Table& table, const PartitionValues& values) {
  const Value with_files = Value::Bool(false);
  LEVADA_TRY(Call("drop_partition",
                  {Value::Text(table.database), Value::Text(table.name), Value::Texts(values), with_files},
                  {.harmless = 1}));
  return {};
}

}  // namespace levada::hive
