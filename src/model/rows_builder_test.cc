#include "model/rows_builder.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <utility>

#include "model/cell.h"

namespace levada {
namespace {

using namespace std::string_view_literals;

SchemaPtr NumberAndText() {
  return TableSchema::Make({"d", "t"}, {{.name = "n", .type = ValueType::kInt32}, {.name = "s"}});
}

TEST(RowsBuilder, EveryTypeGivesValidArrow) {
  std::vector<Column> columns;
  for (int type = 0; type <= std::to_underlying(ValueType::kVector); ++type) {
    columns.push_back({.name = std::to_string(type), .type = static_cast<ValueType>(type), .precision = 18});
  }
  for (const int precision : {19, 38, 39, 76}) {
    columns.push_back({.name = "wide", .type = ValueType::kDecimal, .precision = precision});
  }
  const std::string zeros(32, '\0');
  std::vector<Cell> cells(columns.size(), Note());
  for (const Column& column : columns)
    cells.emplace_back(std::string_view(zeros).substr(0, FixedWidth(column)));

  const TableRows rows = RowsFromCells(TableSchema::Make({"d", "t"}, columns), cells);
  EXPECT_EQ(rows.images->ValidateFull().ToString(), "OK");
  EXPECT_TRUE(rows.notes.empty());
  for (std::size_t i = 0; i < cells.size(); ++i)
    EXPECT_EQ(CellAt(rows, i / columns.size(), i % columns.size()), cells[i]);
}

TEST(RowsBuilder, GrowingKeepsValuesNullsAndNotes) {
  const auto text_of = [](std::size_t i) { return std::string(i % 100, 'x'); };
  RowsBuilder builder(NumberAndText(), 1);
  for (std::size_t i = 0; i < 1000; ++i) {
    if (i == builder.capacity()) builder.Reserve((i * 2) + 1);
    const std::size_t image = builder.AddImage();
    if (i % 7 == 0) {
      builder.columns()[0].SetNote(image, i % 2 == 0 ? Note() : Note::Absent());
    } else {
      builder.columns()[0].Set(image, static_cast<std::int32_t>(i));
    }
    builder.columns()[1].SetBytes(image, text_of(i));
  }
  const TableRows rows = std::move(builder).Finish();

  ASSERT_EQ(rows.images->ValidateFull().ToString(), "OK");
  const arrow::Int32Array numbers(rows.images->column_data(0));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(CellAt(rows, i, 1), Cell(text_of(i)));
    if (i % 7 == 0) {
      ASSERT_EQ(CellAt(rows, i, 0), Cell(i % 2 == 0 ? Note() : Note::Absent()));
    } else {
      ASSERT_EQ(numbers.Value(static_cast<std::int64_t>(i)), i);
    }
  }
}

TEST(RowsBuilder, NoImagesAreValidToo) {
  const TableRows rows = RowsFromCells(NumberAndText(), {});
  EXPECT_EQ(rows.size(), 0);
  EXPECT_EQ(rows.images->ValidateFull().ToString(), "OK");
}

TEST(RowsBuilder, AnEnumsIndexIsItsOrdinal) {
  const SchemaPtr schema =
      TableSchema::Make({"d", "t"}, {{.name = "e", .type = ValueType::kEnum, .labels = {"a", "b"}}});
  const arrow::DictionaryArray array(
      RowsFromCells(schema, std::array{Cell("\2\0"sv)}).images->column_data(0));
  EXPECT_EQ(arrow::StringArray(array.dictionary()->data()).GetView(array.GetValueIndex(0)), "b");
}

TEST(Cells, SelectedColumnsOutliveTheirSourceAndKeepTheirNotes) {
  const Note zero_date = Note::InvalidDate({.year = 2024});
  const TableRows selected =
      SelectColumns(RowsFromCells(NumberAndText(), std::array{Cell(zero_date), Cell("text")}),
                    std::array<std::size_t, 2>{1, 0},
                    TableSchema::Make({"d", "u"}, {{.name = "s"}, {.name = "n", .type = ValueType::kInt32}}));
  EXPECT_EQ(CellAt(selected, 0, 0), Cell("text"));
  EXPECT_EQ(CellAt(selected, 0, 1), Cell(zero_date));
}

TEST(Cells, AreFoundInASliceOfArrowsArrays) {
  TableRows rows =
      RowsFromCells(NumberAndText(), std::array{Cell(Note()), Cell("a"), Cell("\7\0\0\0"sv), Cell("bc")});
  rows.images = rows.images->Slice(1);
  EXPECT_EQ(CellAt(rows, 0, 0), Cell("\7\0\0\0"sv));
  EXPECT_EQ(CellAt(rows, 0, 1), Cell("bc"));
}

}  // namespace
}  // namespace levada
