// `conform`, which gives rows the fields and types of an Avro schema.

#include <algorithm>
#include <utility>

#include "formats/avro/columns.h"
#include "formats/avro/row_reader.h"
#include "formats/avro/row_writer.h"
#include "formats/decode/schema_provider.h"
#include "transforms/columns.h"
#include "transforms/step.h"

namespace levada::transforms {
namespace {

/// Whether the values of `have` are those of `want` as they stand.
bool IsSameType(const Column& have, const Column& want) {
  const auto printed = [](Column column) {
    column.name = "column";
    column.nullable = true;
    const avro::TypePtr type = avro::TypeOf(column, "row").value_or(nullptr);
    return type ? avro::PrintSchema(*type) : "";
  };
  return printed(have) == printed(want);
}

/// Makes the fields that no column is already, by writing them as Avro and reading that.
struct Conversion {
  [[nodiscard]] Result<TableRows> Apply(const TableRows& rows, Runs runs) const {
    std::vector<ColumnView> views;
    views.reserve(inputs.size());
    for (const std::size_t column : inputs) views.push_back(ColumnView::Of(rows, column));
    std::vector<const RowRun*> run_of(rows.size());
    for (const LiveImage& live : LiveImages(runs)) run_of[live.image] = live.run;

    RowsBuilder made(schema, run_of.size());
    ByteBuffer datum;
    for (std::size_t image = 0; image < run_of.size(); ++image) {
      if (run_of[image] == nullptr) {
        made.AddImage();
        for (ColumnBuilder& column : made.columns()) column.SetNull(image);
        continue;
      }
      datum.Truncate(0);
      Result<void> converted = writer.Write(views, image, datum);
      if (ByteReader in(datum.view()); converted) converted = reader.Read(in, made);
      if (!converted) return AtChange(std::move(converted).error(), *run_of[image]);
    }
    return Finish(std::move(made));
  }

  std::vector<std::size_t> inputs;
  avro::RowWriter writer;
  avro::RowReader reader;
  SchemaPtr schema;
};

class Conform final : public Step {
 public:
  void Declare(OptionSet& options) override {
    schema_.Declare(
        options, false,
        "An .avsc file, a registry's URL of one version, or a table of a database or a metastore.");
    options.Add("keep", &kept_, "Columns to keep although the schema lacks them. Wildcards work.");
  }

  Result<void> Prepare() override { return schema_.is_given() ? schema_.Check() : MissingOption("schema"); }

  [[nodiscard]] Fate FateOf(const std::string& column) const override { return {column}; }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    const avro::TypePtr wanted = LEVADA_TRY(schema_.Load());
    Layout layout;
    Conversion conversion;
    TableSchema converted;
    avro::Type made{.kind = avro::Kind::kRecord, .name = wanted->name};
    for (const avro::Field& field : wanted->fields) {
      const Column want = avro::ColumnOf(field.name, *field.type);
      if (const std::optional<std::size_t> index = FindColumn(schema.columns, field.name)) {
        Column have = schema.columns[*index];
        have.name = field.name;
        if (IsSameType(have, want) && (want.nullable || !have.nullable)) {
          have.nullable = want.nullable;
          layout.Add(std::move(have), {.index = *index});
          continue;
        }
        conversion.inputs.push_back(*index);
        converted.columns.push_back(std::move(have));
      }
      layout.Add(want, {.made = true, .index = made.fields.size()});
      made.fields.push_back(field);
    }
    for (const std::size_t index : LEVADA_TRY(MatchColumns(schema.columns, kept_, true))) {
      const Column& column = schema.columns[index];
      if (!FindColumn(layout.columns, column.name)) layout.Add(column, {.index = index});
    }
    if (made.fields.empty()) return TablePlan::Carrying(std::move(layout));

    const avro::TypePtr record = avro::Make(std::move(made));
    conversion.writer = LEVADA_TRY(avro::RowWriter::Make(converted, record));
    conversion.reader = LEVADA_TRY(avro::RowReader::Make(record, record));
    conversion.schema = TableSchema::Make(schema.name, avro::ColumnsOf(*record));
    return TablePlan{
        std::move(layout.columns),
        [conversion = std::make_shared<const Conversion>(std::move(conversion)), sources = layout.sources](
            const TableRows& rows, Runs runs, const SchemaPtr& output) -> Result<Transformed> {
          return Transformed{Combine(rows, LEVADA_TRY(conversion->Apply(rows, runs)), sources, output)};
        }};
  }

 private:
  decode::SchemaProvider schema_;
  std::vector<std::string> kept_;
};

}  // namespace

std::unique_ptr<Step> MakeConform() { return std::make_unique<Conform>(); }

}  // namespace levada::transforms
