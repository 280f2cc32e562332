#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "formats/avro/row_writer.h"
#include "formats/encoder.h"
#include "formats/plan_cache.h"
#include "formats/records/avro_options.h"
#include "formats/records/flat_rows.h"
#include "formats/time_zone.h"

/// The format avro, whose records are flat rows.
namespace levada::records {

/// How the flat rows of one table are written.
struct AvroPlan {
  static Result<AvroPlan> Make(const TableSchema& table, bool are_records, const avro::TypePtr& given);

  avro::TypePtr record;
  avro::RowWriter own;
  avro::RowWriter added;
};

/// Safe to call from many threads.
class AvroPlans {
 public:
  /// `given` is the user's schema, or null.
  explicit AvroPlans(avro::TypePtr given) : given_(std::move(given)) {}

  /// Valid while the table's schema lives.
  Result<const AvroPlan*> For(const SchemaPtr& table, bool are_records);

 private:
  struct Outcome {
    Outcome(const TableSchema& table, bool are_records, const avro::TypePtr& given)
        : plan(AvroPlan::Make(table, are_records, given)) {}

    Result<AvroPlan> plan;
  };

  const avro::TypePtr given_;
  PlanCache<Outcome> outcomes_;
};

/// Writes the datums of all flat rows that have one table number. Both arguments must outlive it.
class AvroDatums {
 public:
  AvroDatums(const AvroPlan& plan, const FlatRows& flat);

  Result<void> Write(const FlatRows::Row& row, ByteBuffer& out) const;

 private:
  const AvroPlan& plan_;
  const FlatRows& flat_;
  std::vector<ColumnView> own_;
  std::vector<ColumnView> added_;
};

/// Only for messages: a datum each, after its schema's id if there is a registry.
Result<std::unique_ptr<Encoder>> MakeAvroEncoder(const AvroOptions& options, TimeZone zone);

}  // namespace levada::records
