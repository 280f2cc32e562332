#include "connectors/hudi/spread/addressing.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/write/columns.h"

namespace levada::hudi {
namespace {

/// The paths of the values that make an address.
std::vector<std::string> Inputs(const Layout& layout) {
  std::vector<std::string> paths = layout.key.empty() ? layout.source_columns : layout.key;
  for (const PartitionField& field : layout.partition) paths.push_back(field.input());
  return paths;
}

/// Those of the `incoming` fields that hold them, in the types that the writer will have converted them to.
FieldsPtr InputFields(const Layout& layout, const FieldsPtr& stored, const arrow::Schema& incoming) {
  std::vector<std::string> paths = Inputs(layout);
  for (const std::string& path : std::vector(paths)) paths.push_back(InvalidDatesOf(path));
  arrow::FieldVector fields = ColumnsHolding(incoming.fields(), paths)->fields();
  for (auto& field : fields) {
    const TypePtr own = stored ? TypeAt(stored->fields(), field->name()) : nullptr;
    const TypePtr type = !own || layout.IsDropped(field->name()) ? own : Wider(own, field->type());
    if (type) field = field->WithType(type);
  }
  return arrow::schema(std::move(fields));
}

/// The same for types whose values are spelled alike.
std::string SpellingOf(const arrow::DataType& type) {
  if (arrow::is_integer(type.id())) return "an integer";
  if (!arrow::is_decimal(type.id())) return type.ToString();
  return fmt::format("a decimal of scale {}", static_cast<const arrow::DecimalType&>(type).scale());
}

}  // namespace

Result<Addressing> Addressing::Of(const Layout& layout, const FieldsPtr& stored, const BatchPtr& rows) {
  return Addressing(layout, LEVADA_TRY(Conform(rows, InputFields(layout, stored, *rows->schema()))));
}

std::string Addressing::Signature(const Layout& layout, const FieldsPtr& stored,
                                  const arrow::Schema& incoming) {
  std::string signature = EncodeLayout({.key = layout.key,
                                        .spelling = layout.spelling,
                                        .global = layout.global,
                                        .buckets = layout.buckets,
                                        .bucket_key = layout.bucket_key,
                                        .partition = layout.partition,
                                        .times = layout.times,
                                        .hive_style = layout.hive_style,
                                        .url_encode = layout.url_encode,
                                        .is_foreign = layout.is_foreign});
  const FieldsPtr fields = InputFields(layout, stored, incoming);
  for (const std::string& path : Inputs(layout)) {
    if (TypeAt(incoming.fields(), path))
      signature += fmt::format("\n{}: {}", path, SpellingOf(*TypeAt(fields->fields(), path)));
  }
  return signature;
}

Result<void> Addressing::Place(const Edit& edit, std::string& place) const {
  if (!layout_.global) return keys_.Partition(edit.last_image(), place);
  place.clear();
  return {};
}

std::uint32_t Addressing::Key(const Edit& edit, std::string& key) const {
  if (keys_.Key(edit.last_image(), key)) return edit.last_image();
  keys_.Key(edit.image, key);
  return edit.image;
}

}  // namespace levada::hudi
