#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/table/table.h"

/// What the coordinator of a job and its tasks tell each other about the tables. Tables go by their paths.
namespace levada::hudi {

/// Consecutive shards, which share the rows of one place. A place is what keys are unique within: a
/// partition, or a table whose keys are global, which goes by the empty name.
struct Lane {
  std::uint32_t first = 0;
  std::uint32_t count = 1;
};

/// What the owner of a table's lock knows of it, less its groups.
struct TableBrief {
  Layout layout;
  FieldsPtr fields;
  avro::TypePtr foreign_schema;
  double bytes_per_row = 0;
  std::set<std::string> overwritten;
  std::map<std::string, Lane> lanes;  ///< By place, of those that the samples showed.
  bool is_looked_up = false;          ///< Its rows are routed to the groups that have their keys.
};

struct Brief {
  /// A place that no sample showed is taken to be small, and has one shard.
  [[nodiscard]] Lane LaneOf(const std::string& path, const std::string& place) const;

  /// The table at `path` as this describes it, with no groups. `storage` must outlive it.
  [[nodiscard]] Result<std::unique_ptr<Table>> Open(const Storage& storage, const std::string& path) const;

  std::string root;  ///< Location::root, on which all processes must agree.
  std::uint32_t shards = 1;
  std::uint32_t writers = 0;
  std::string time;  ///< Of the commit.
  std::map<std::string, TableBrief> tables;
};

/// One shape of the rows that a split gave a table.
struct DealtShape {
  SchemaPtr source;  ///< Only its names, key and foreign keys travel.
  bool are_records = false;
  FieldsPtr fields;
  std::string addressing;  ///< See Addressing::Signature.
};

struct Dealt {
  std::vector<DealtShape> shapes;
  std::map<std::string, double> bytes;  ///< By place.
  std::set<std::string> displaced;      ///< The partitions of its records, if those replace or delete them.
  std::uint64_t rows = 0;
};

using DealReport = std::map<std::string, Dealt>;

struct WriteTask {
  std::uint32_t shard = 0;
  std::map<std::string, std::vector<FileGroup>> groups;  ///< Those that no other task may write.
};

struct StagedFile {
  WriteStat stat;
  bool is_log = false;
  std::string staged;
};

struct Staged {
  std::vector<StagedFile> files;
  avro::TypePtr foreign_schema;
  std::uint64_t rows = 0;
};

using WriteReport = std::map<std::string, Staged>;

// For a Brief, a DealReport, a WriteTask or a WriteReport.
template <typename Message>
std::string Encode(const Message& message);
template <typename Message>
Result<Message> Decode(std::string_view bytes);

}  // namespace levada::hudi
