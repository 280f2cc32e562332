#include "formats/hive/record_schema.h"

#include "base/strings.h"
#include "formats/hive/metastore.h"
#include "formats/hive/types.h"

namespace levada::hive {

Result<avro::TypePtr> FetchRecordSchema(std::string_view url) {
  const Url address = LEVADA_TRY(ParseAddress(url));
  const std::vector<std::string_view> names = SplitList(address.path, '/');
  if (names.size() != 2) {
    return Fail(ErrorKind::kConfig, "a table of a metastore is named as thrift://host:port/DATABASE/TABLE");
  }
  Metastore metastore = LEVADA_TRY(Metastore::Connect(address, std::chrono::seconds(60)));
  const std::optional<Table> table =
      LEVADA_TRY(metastore.FindTable(AsciiLower(names[0]), AsciiLower(names[1])));
  if (!table) return Fail(ErrorKind::kConfig, "the metastore has no table {}.{}", names[0], names[1]);

  avro::Type record = *LEVADA_TRY(RecordOf(*table).While("the table {}.{}", names[0], names[1]));
  std::erase_if(record.fields, [](const avro::Field& field) {
    return field.name.starts_with("_hoodie_") && field.name != "_hoodie_is_deleted";
  });
  return avro::Make(std::move(record));
}

}  // namespace levada::hive
