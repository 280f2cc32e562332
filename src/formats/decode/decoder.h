#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "formats/avro/leaf.h"
#include "formats/avro/registry.h"
#include "model/change_batch.h"
#include "model/checkpoint.h"

namespace levada::decode {

/// One message, line or record of a file, not yet decoded.
struct RawRecord {
  std::optional<std::string_view> value;  ///< Nothing for a tombstone.
  std::string_view key;
  std::uint64_t place = 0;
};

/// Consecutive records of one file or partition.
struct RawRecords {
  TableName table;  ///< For those that name none themselves.
  Origin origin;
  std::string_view unit;  ///< What their places count, such as "offset". A literal.
  std::vector<RawRecord> records;
};

/// Which of Debezium's connectors wrote messages that are to be flattened.
enum class FlatDebezium : std::uint8_t { kNone, kMySql, kPostgres };

/// A source's options for decoding, with the schema loaded.
struct Settings {
  avro::TypePtr schema;                      ///< A record. Null if none was given.
  std::shared_ptr<avro::Registry> registry;  ///< Null unless messages are framed with a schema's id.
  avro::ExtraFields extra = avro::ExtraFields::kRefuse;
  std::vector<std::string> key;
  bool decimal_strings = false;
  bool skips_tombstones = false;
  FlatDebezium flat_debezium = FlatDebezium::kNone;
  bool appends_offsets = false;
  bool keeps_rejects = false;  ///< Else a record that does not fit stops the pipeline.
};

class BatchBuilder;

/// Makes rows of the records of one format.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Adds what `records` say to `batch`, and gives those that do not fit to BatchBuilder::TurnAway.
  virtual Result<void> Decode(const RawRecords& records, BatchBuilder& batch) = 0;

  /// Whether it learns from records, and so must see them in order, on one thread. If not, it is safe to call
  /// on many batches at once.
  [[nodiscard]] virtual bool learns() const { return false; }

  /// What it has learned so far, which a checkpoint must hold. Null if nothing.
  virtual std::shared_ptr<const Blob> Memory() { return nullptr; }
};

}  // namespace levada::decode
