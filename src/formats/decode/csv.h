#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/decode/decoder.h"

/// CSV as RFC 4180 has it. An empty cell is NULL, unless it is quoted and its column is text.
namespace levada::decode {

/// Whichever of comma, semicolon, tab and bar the first line has most of; a comma if none.
char GuessDelimiter(std::string_view line);

/// The index of the `newline` that ends the first row of `text`; npos if there is none outside quotes.
std::size_t EndOfCsvRow(std::string_view text, char delimiter, char newline);

/// Whether `row` has only blanks and delimiters, as a spreadsheet saves an empty one.
bool IsEmptyCsvRow(std::string_view row, char delimiter);

/// Without blanks round them. None if the row is malformed.
std::vector<std::string> CellsOfCsvRow(std::string_view row, char delimiter);

/// A row's cells, in sum.
struct CsvOutline {
  static CsvOutline Of(std::string_view row, char delimiter);

  std::size_t count = 1;
  std::size_t width = 1;  ///< Less the empty cells at its end.
  bool has_number = false;
  bool is_malformed = false;
};

/// What the first row says of a file.
struct CsvLayout {
  /// If the row is not a header, the columns are those of `schema` in order, or else are numbered.
  static Result<CsvLayout> Of(std::string_view row, char delimiter, bool is_header, const avro::Type* schema);

  char delimiter = ',';
  bool has_spaces = false;  ///< One follows each delimiter.
  bool has_decimal_comma = false;
  std::string null_text;  ///< A cell that is this, with no quotes, counts as empty.
  std::string header;
  std::vector<std::string> names;
};

/// Infers the types of a file's columns, going on from `record`. A column that is not all numbers or all
/// booleans is text, and so is one with a number such as 007, which would not print back as it was.
class CsvInference {
 public:
  CsvInference(CsvLayout layout, const avro::Type& record);

  /// Learns nothing from a row that is malformed. Says whether that MayRound.
  bool Learn(const RawRecord& row);

  /// Warns of each column that has numbers or booleans, and that another of its cells has now made text;
  /// and of each that is text for what may be a decimal comma.
  void WarnOfMixed(std::string_view file) const;

  /// `known` itself if it is enough.
  [[nodiscard]] avro::TypePtr Finish(const avro::TypePtr& known) const;

 private:
  struct Place {
    std::size_t field = 0;
    bool has_words = false;
    std::optional<std::uint64_t> made_text;  ///< The line that did.
    bool for_comma = false;
  };

  CsvLayout layout_;
  std::vector<avro::Field> fields_;  ///< Their types are not yet unions with null.
  std::vector<Place> places_;        ///< Of each cell.
};

/// For the rows of one file. `schema` has the ColumnsOf `record`. Fails if the two do not suit the layout.
Result<std::unique_ptr<Decoder>> MakeCsvDecoder(CsvLayout layout, avro::TypePtr record, SchemaPtr schema,
                                                avro::ExtraFields extra);

}  // namespace levada::decode
