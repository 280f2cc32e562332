// Reads the input as a container file. What decodes into columns is written as Avro, which must read back
// through JSON.

#include <cstddef>
#include <string_view>

#include "formats/avro/columns.h"
#include "formats/avro/container.h"
#include "formats/avro/documents.h"
#include "formats/avro/nested.h"
#include "formats/avro/resolution.h"
#include "formats/avro/row_reader.h"
#include "formats/avro/row_writer.h"

namespace levada::avro {
namespace {

constexpr std::size_t kMostRecords = 64;

void CheckColumns(const TableRows& rows) {
  const Result<TypePtr> record = RecordOf(*rows.schema, "row");
  if (!record) return;
  const Result<RowWriter> writer = RowWriter::Make(*rows.schema, *record);
  LEVADA_CHECK(writer.has_value());
  const std::vector<ColumnView> views = RowWriter::ViewsOf(rows);
  for (std::size_t image = 0; image < rows.size(); ++image) {
    ByteBuffer datum, document, again;
    if (!writer->Write(views, image, datum)) continue;
    ByteReader in(datum.view());
    const auto same = Resolution::Make(**record, **record, ExtraFields::kRefuse);
    LEVADA_CHECK(same && same->ToDocument(in, document) && in.empty());
    LEVADA_CHECK(DocumentToDatum(**record, document.view(), again).has_value());
  }
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Column& column = rows.schema->columns[i];
    const TypePtr type = TypeOf(column, "row").value();
    if (type && column.type == ValueType::kJson) std::ignore = DocumentsToArrow(*type, views[i], rows.size());
  }
}

Result<void> Check(std::string_view file) {
  ContainerReader container = LEVADA_TRY(ContainerReader::Open(ContainerReader::InputOf(file)));
  const TypePtr type = container.type();
  const RowReader reader = LEVADA_TRY(RowReader::Make(type, type));
  const std::optional<ContainerReader::Block> block = LEVADA_TRY(container.Next());
  if (!block) return {};
  RowsBuilder rows(TableSchema::Make({}, ColumnsOf(*type)), kMostRecords);
  ByteReader in(block->datums.view());
  while (rows.size() < std::min(block->count, kMostRecords)) LEVADA_TRY(reader.Read(in, rows));
  CheckColumns(std::move(rows).Finish());
  return {};
}

}  // namespace
}  // namespace levada::avro

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::ignore = levada::avro::Check({data, size});
  return 0;
}
