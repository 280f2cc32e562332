#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/url.h"
#include "formats/hive/thrift_client.h"

namespace levada::hive {

using Parameters = std::map<std::string, std::string>;

struct Column {
  std::string name;
  std::string type;
  std::string comment;

  bool operator==(const Column&) const = default;
};

/// What a metastore says of a table. The names of its database, itself and its columns are in lower case.
struct Table {
  std::string database;
  std::string name;
  std::string location;
  std::vector<Column> columns;
  std::vector<Column> partition_keys;
  std::string input_format;
  std::string output_format;
  std::string serde;
  Parameters serde_parameters;
  Parameters parameters;
  Value whole;  ///< As it was read. Whatever is not above, such as its owner, is sent back from here.
};

/// One for each of a table's partition keys.
using PartitionValues = std::vector<std::string>;

struct Partition {
  PartitionValues values;
  std::string location;
};

/// `thrift://host:port`, or several with commas between them as Hive lists them, and perhaps a path.
Result<Url> ParseAddress(std::string_view text);

/// A connection to a Hive metastore. No call removes a file. What it refuses as invalid is kConfig, and any
/// other fault kTransient. For one thread at a time.
class Metastore {
 public:
  /// To the first host that answers. `stop` cuts short a call that waits.
  static Result<Metastore> Connect(const Url& address, std::chrono::milliseconds patience,
                                   const std::stop_token& stop = {});

  [[nodiscard]] bool is_connected() const { return client_.is_connected(); }

  Result<bool> HasDatabase(const std::string& name);
  Result<void> CreateDatabase(const std::string& name);

  Result<std::optional<Table>> FindTable(const std::string& database, const std::string& name);

  /// As an external one.
  Result<void> CreateTable(const Table& table);

  /// With `cascade`, its partitions get its columns too.
  Result<void> AlterTable(const Table& table, bool cascade);
  Result<void> DropTable(const Table& table);

  Result<std::set<PartitionValues>> Partitions(const Table& table);

  /// All or none. Those that are there already stay as they are.
  Result<void> AddPartitions(const Table& table, std::span<const Partition> partitions);
  Result<void> DropPartition(const Table& table, const PartitionValues& values);

 private:
  /// The numbers under which a method declares the exceptions that matter. 0 for none.
  struct Throws {
    std::int16_t harmless = 0;
    std::int16_t invalid = 0;
  };

  Metastore(ThriftClient client, std::string name) : client_(std::move(client)), name_(std::move(name)) {}

  /// What the method returned, or nothing of Type::kNone after the harmless exception.
  Result<Value> Call(const std::string& method, std::initializer_list<Value> arguments, Throws throws);
  Result<Value> Judge(Result<Value> answer, const std::string& method, Throws throws) const;

  ThriftClient client_;
  std::string name_;
};

}  // namespace levada::hive
