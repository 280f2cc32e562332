// The input is a byte of choices, a table map after its 16-bit length, and the rows of an event.

#include <arrow/record_batch.h>
#include <arrow/status.h>

#include <array>

#include "base/byte_reader.h"
#include "databases/mysql/rows/binlog_decoder.h"
#include "databases/mysql/rows/mariadb_values.h"
#include "databases/mysql/rows/scan_decoder.h"
#include "databases/mysql/rows/test_bytes.h"

namespace levada::mysql {
namespace {

/// A definition that fits `map`, with what the event does not say made up from `choice`.
TableDefPtr Invent(TableMap map, unsigned choice) {
  constexpr std::array kCollations = {8U, 28U, 45U, 63U};
  const bool mariadb = std::exchange(map.version.mariadb, false);
  for (MappedColumn& column : map.columns) {
    if (!column.name) column.name = "c";
    if (!column.is_unsigned) column.is_unsigned = choice % 2 == 1;
    if (!column.collation) column.collation = kCollations[choice % kCollations.size()];
    if (!column.labels) column.labels = {"a", "b"};
  }
  TableDefPtr described = map.Describe();
  if (!described || !mariadb) return described;

  TableDef table = *described;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    ColumnDef& column = table.columns[i];
    const WireType type = map.columns[i].type;
    if (type == WireType::kTime || type == WireType::kDateTime || type == WireType::kTimestamp)
      column.scale = choice % 7;
    if (type != WireType::kString) continue;
    if (column.length == kInet4Bytes) column.type = SqlType::kInet4;
    if (column.length == kUuidBytes) column.type = choice % 2 == 0 ? SqlType::kUuid : SqlType::kInet6;
  }
  return std::make_shared<const TableDef>(std::move(table));
}

void CheckOutcome(const Result<TableRows>& rows) {
  LEVADA_CHECK(rows ? rows->images->ValidateFull().ok() : rows.error().kind() == ErrorKind::kBadData);
}

/// Reads the same bytes as a row of a scan.
void Scan(const TableMap& map, const TableDef& table, const SchemaPtr& schema, std::string_view packet) {
  std::vector<ResultField> fields;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnDef& column = table.columns[i];
    WireType type = map.columns[i].type;
    if (column.type == SqlType::kEnum || column.type == SqlType::kSet) type = WireType::kLongLong;
    if (column.type == SqlType::kTime) type = WireType::kTime;
    if (column.type == SqlType::kDateTime) type = WireType::kDateTime;
    if (column.type == SqlType::kTimestamp) type = WireType::kTimestamp;
    fields.push_back({std::to_underlying(type), column.is_unsigned});
  }
  ScannedRows rows;
  rows.Append(packet);
  CheckOutcome(ScanDecoder::Make(table, schema).value().Decode(fields, rows));
}

void Fuzz(std::string_view input) {
  ByteReader in(input);
  const unsigned choices = in.U8();
  const Result<TableMap> map =
      TableMap::Parse(in.Bytes(in.U16()), {.mariadb = (choices & 4) != 0, .number = 90000});
  if (!map) return;
  TableDefPtr table = map->Describe();
  if (!table) table = Invent(*map, choices >> 3);
  if (!table || !map->Confirm(table)) return;

  const SchemaPtr schema = MakeSchema(*table);
  const BinlogDecoder decoder = BinlogDecoder::Make(*map, *table, schema).value();
  const ByteBuffer bytes = Padded(in.rest());
  constexpr std::array kOps = {Op::kCreate, Op::kUpdate, Op::kDelete, Op::kUpdate};
  EventRows event{.op = kOps[choices % 4], .partial_json = choices % 4 == 3, .bytes = bytes.view()};
  LEVADA_CHECK(decoder.Weigh(event) >= bytes.size());
  const Result<TableRows> rows = decoder.Decode({&event, 1});
  CheckOutcome(rows);
  LEVADA_CHECK(!rows || rows->size() == std::size_t{event.changes} * ImagesPerChange(event.op));
  Scan(*map, *table, schema, in.rest());
}

}  // namespace
}  // namespace levada::mysql

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  levada::mysql::Fuzz({data, size});
  return 0;
}
