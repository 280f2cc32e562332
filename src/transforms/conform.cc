// `conform`, which gives rows the fields and types of an Avro schema, or only names that Avro allows.

#include <algorithm>
#include <cctype>
#include <utility>

#include "formats/avro/columns.h"
#include "formats/avro/row_reader.h"
#include "formats/avro/row_writer.h"
#include "formats/decode/schema_provider.h"
#include "model/source_types.h"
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

/// `name` with `mask` for each character that Avro's specification does not allow there.
std::string Masked(std::string_view name, std::string_view mask) {
  if (mask.empty()) return std::string(name);
  std::string masked;
  for (const unsigned char c : name) {
    if ((c & 0xC0) == 0x80) continue;  // The rest of a character.
    const bool is_allowed =
        c == '_' || (c < 0x80 && (masked.empty() ? std::isalpha(c) : std::isalnum(c)) != 0);
    masked += is_allowed ? std::string(1, static_cast<char>(c)) : mask;
  }
  return masked;
}

avro::TypePtr Masked(avro::Type type, std::string_view mask) {
  for (avro::Field& field : type.fields) {
    field.name = Masked(field.name, mask);
    field.type = Masked(*field.type, mask);
  }
  for (avro::TypePtr& child : type.children) child = Masked(*child, mask);
  return avro::Make(std::move(type));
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
    options.Add("name_mask", &mask_,
                "Put this for each character that Avro does not allow in a name: in the schema's, or with no "
                "`schema`, in the rows' own.");
  }

  Result<void> Prepare() override {
    if (Masked(mask_, "_") != mask_) return Fail(ErrorKind::kConfig, "name_mask must itself be a name");
    if (schema_.is_given()) return schema_.Check();
    return mask_.empty() ? MissingOption("schema") : Result<void>();
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override { return {Masked(column, mask_)}; }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    Outline outline = LEVADA_TRY(schema_.is_given() ? OutlineBySchema(schema) : OutlineByMask(schema));
    if (outline.made.fields.empty()) return TablePlan::Carrying(std::move(outline.layout));

    // A datum holds no names, so it can be read with others.
    const avro::TypePtr read = Masked(outline.made, mask_);
    Conversion conversion{
        .inputs = std::move(outline.inputs),
        .writer = LEVADA_TRY(avro::RowWriter::Make(outline.converted, avro::Make(std::move(outline.made)))),
        .reader = LEVADA_TRY(avro::RowReader::Make(read, read)),
        .schema = TableSchema::Make(schema.name, avro::ColumnsOf(*read))};
    return TablePlan{
        std::move(outline.layout.columns),
        [conversion = std::make_shared<const Conversion>(std::move(conversion)),
         sources = outline.layout.sources](const TableRows& rows, Runs runs,
                                           const SchemaPtr& output) -> Result<Transformed> {
          return Transformed{Combine(rows, LEVADA_TRY(conversion->Apply(rows, runs)), sources, output)};
        }};
  }

 private:
  /// Which columns are carried, and which are converted to which fields.
  struct Outline {
    void Convert(std::size_t index, Column column) {
      inputs.push_back(index);
      converted.columns.push_back(std::move(column));
    }
    void Make(Column column, avro::Field field) {
      layout.Add(std::move(column), {.made = true, .index = made.fields.size()});
      made.fields.push_back(std::move(field));
    }

    Layout layout;
    std::vector<std::size_t> inputs;
    TableSchema converted;
    avro::Type made{.kind = avro::Kind::kRecord, .name = "conformed"};
  };

  Result<Outline> OutlineBySchema(const TableSchema& schema) const {
    const avro::TypePtr wanted = Masked(*LEVADA_TRY(schema_.Load()), mask_);
    Outline outline;
    for (const avro::Field& field : wanted->fields) {
      const Column want = avro::ColumnOf(field.name, *field.type);
      if (const std::optional<std::size_t> index = FindColumn(schema.columns, field.name)) {
        Column have = schema.columns[*index];
        have.name = field.name;
        if (IsSameType(have, want) && (want.nullable || !have.nullable)) {
          have.nullable = want.nullable;
          outline.layout.Add(std::move(have), {.index = *index});
          continue;
        }
        outline.Convert(*index, std::move(have));
      }
      outline.Make(want, field);
    }
    for (const std::size_t index : LEVADA_TRY(MatchColumns(schema.columns, kept_, true))) {
      const Column& column = schema.columns[index];
      if (!FindColumn(outline.layout.columns, column.name)) outline.layout.Add(column, {.index = index});
    }
    return outline;
  }

  Result<Outline> OutlineByMask(const TableSchema& schema) const {
    Outline outline;
    for (std::size_t index = 0; index < schema.columns.size(); ++index) {
      Column column = schema.columns[index];
      column.name = Masked(column.name, mask_);
      avro::TypePtr type =
          source_types::IsNested(column) ? LEVADA_TRY(avro::ParseSchema(column.source_type)) : nullptr;
      if (!type || avro::PrintSchema(*Masked(*type, mask_)) == avro::PrintSchema(*type)) {
        outline.layout.Add(std::move(column), {.index = index});
        continue;
      }
      if (column.nullable) type = avro::Nullable(type);
      outline.Make(avro::ColumnOf(column.name, *Masked(*type, mask_)), {column.name, type});
      outline.Convert(index, std::move(column));
    }
    return outline;
  }

  decode::SchemaProvider schema_;
  std::vector<std::string> kept_;
  std::string mask_;
};

}  // namespace

std::unique_ptr<Step> MakeConform() { return std::make_unique<Conform>(); }

}  // namespace levada::transforms
