#include "databases/mysql/schema/type_parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"

namespace levada::mysql {
namespace {

struct Spelling {
  std::string_view phrase;
  SqlType type;
  std::string_view charset;  ///< The one that it implies.
  std::uint32_t display_width = 0;
};

constexpr std::string_view kNational = "utf8mb3";

/// Every spelling but the types' own names. A phrase comes before any that it starts with.
constexpr auto kSynonyms = std::to_array<Spelling>({
    {"BOOL", SqlType::kTinyInt, "", 1},
    {"BOOLEAN", SqlType::kTinyInt, "", 1},
    {"INT1", SqlType::kTinyInt},
    {"INT2", SqlType::kSmallInt},
    {"INT3", SqlType::kMediumInt},
    {"MIDDLEINT", SqlType::kMediumInt},
    {"INT4", SqlType::kInt},
    {"INTEGER", SqlType::kInt},
    {"INT8", SqlType::kBigInt},
    {"FLOAT4", SqlType::kFloat},
    {"FLOAT8", SqlType::kDouble},
    {"DOUBLE PRECISION", SqlType::kDouble},
    {"DEC", SqlType::kDecimal},
    {"NUMERIC", SqlType::kDecimal},
    {"FIXED", SqlType::kDecimal},
    {"SQL_TSI_YEAR", SqlType::kYear},
    {"CHAR VARYING", SqlType::kVarChar},
    {"CHARACTER VARYING", SqlType::kVarChar},
    {"VARCHARACTER", SqlType::kVarChar},
    {"CHARACTER", SqlType::kChar},
    {"NATIONAL CHAR VARYING", SqlType::kVarChar, kNational},
    {"NATIONAL CHARACTER VARYING", SqlType::kVarChar, kNational},
    {"NATIONAL VARCHAR", SqlType::kVarChar, kNational},
    {"NATIONAL VARCHARACTER", SqlType::kVarChar, kNational},
    {"NCHAR VARCHAR", SqlType::kVarChar, kNational},
    {"NCHAR VARCHARACTER", SqlType::kVarChar, kNational},
    {"NCHAR VARYING", SqlType::kVarChar, kNational},
    {"NVARCHAR", SqlType::kVarChar, kNational},
    {"NATIONAL CHAR", SqlType::kChar, kNational},
    {"NATIONAL CHARACTER", SqlType::kChar, kNational},
    {"NCHAR", SqlType::kChar, kNational},
    {"BINARY", SqlType::kChar, kBinaryCharset},
    {"VARBINARY", SqlType::kVarChar, kBinaryCharset},
    {"TINYBLOB", SqlType::kTinyText, kBinaryCharset},
    {"BLOB", SqlType::kText, kBinaryCharset},
    {"MEDIUMBLOB", SqlType::kMediumText, kBinaryCharset},
    {"LONGBLOB", SqlType::kLongText, kBinaryCharset},
    {"LONG VARBINARY", SqlType::kMediumText, kBinaryCharset},
    {"LONG CHAR VARYING", SqlType::kMediumText},
    {"LONG CHARACTER VARYING", SqlType::kMediumText},
    {"LONG VARCHAR", SqlType::kMediumText},
    {"LONG VARCHARACTER", SqlType::kMediumText},
    {"LONG", SqlType::kMediumText},
    {"POINT", SqlType::kGeometry},
    {"LINESTRING", SqlType::kGeometry},
    {"POLYGON", SqlType::kGeometry},
    {"MULTIPOINT", SqlType::kGeometry},
    {"MULTILINESTRING", SqlType::kGeometry},
    {"MULTIPOLYGON", SqlType::kGeometry},
    {"GEOMETRYCOLLECTION", SqlType::kGeometry},
    {"GEOMCOLLECTION", SqlType::kGeometry},
    // MariaDB takes these only in ORACLE mode.
    {"VARCHAR2", SqlType::kVarChar},
    {"RAW", SqlType::kVarChar, kBinaryCharset},
    {"CLOB", SqlType::kLongText},
});

/// Reads the spellings whose meaning depends on the server or on sql_mode.
std::optional<Spelling> AcceptDialectSpelling(TokenStream& in) {
  const Dialect& dialect = in.dialect();
  if (in.Accept("REAL"))
    return {{.type = dialect.Has(SqlMode::kRealAsFloat) ? SqlType::kFloat : SqlType::kDouble}};

  bool oracle = dialect.version.mariadb && dialect.Has(SqlMode::kOracle);
  bool maxdb = !dialect.version.IsMySqlAtLeast(80000) && dialect.Has(SqlMode::kMaxDb);
  if (oracle && !in.At("BLOB (") && in.Accept("BLOB")) return {{"", SqlType::kLongText, kBinaryCharset}};
  if (in.AtAny({"mariadb_schema .", "oracle_schema .", "maxdb_schema ."})) {
    oracle = in.At("oracle_schema");
    maxdb = in.At("maxdb_schema");
    in.Take();
    in.Take();
  }
  if ((oracle && in.Accept("DATE")) || (maxdb && in.Accept("TIMESTAMP")))
    return {{.type = SqlType::kDateTime}};
  if (dialect.version.mariadb && in.Accept("JSON")) return {{"", SqlType::kLongText, "utf8mb4"}};
  return std::nullopt;
}

Result<Spelling> ParseSpelling(TokenStream& in) {
  if (const auto spelling = AcceptDialectSpelling(in)) return *spelling;
  if (in.Accept("NUMBER")) return Spelling{.type = in.At("(") ? SqlType::kDecimal : SqlType::kDouble};
  for (const Spelling& synonym : kSynonyms) {
    if (in.Accept(synonym.phrase)) return synonym;
  }
  const auto type = SqlTypeNamed(AsciiLower(in.next().text));
  if (!type) return in.Unexpected();
  in.Take();
  return Spelling{.type = *type};
}

Result<std::vector<ColumnSpec::Label>> ParseLabels(TokenStream& in) {
  const Dialect& dialect = in.dialect();
  std::vector<ColumnSpec::Label> labels;
  LEVADA_TRY(in.Expect("("));
  do {
    const Charset* charset = dialect.charset;
    const bool introduced = in.next().kind == Token::Kind::kWord && in.next().text.starts_with('_');
    if (introduced) charset = Charset::Named(in.Take().text.substr(1));
    const Token::Kind kind = in.next().kind;
    if (charset == nullptr || (kind != Token::Kind::kString && kind != Token::Kind::kBytes))
      return in.Unexpected();

    if (charset->name() == kBinaryCharset || (kind == Token::Kind::kBytes && !introduced)) {
      labels.push_back({.text = in.TakeValue(), .is_bytes = true});
      continue;
    }
    std::string label = charset->ToUtf8(in.TakeValue());
    if (!introduced && !dialect.literal_charset->CanHold(label)) {
      return Fail(ErrorKind::kBadData, "the session's character set cannot hold a label");
    }
    labels.push_back({.text = std::move(label)});
  } while (in.Accept(","));
  LEVADA_TRY(in.Expect(")"));
  return labels;
}

struct Arguments {
  std::optional<std::uint32_t> length;
  std::optional<int> scale;
};

Result<Arguments> ParseArguments(TokenStream& in) {
  constexpr std::uint32_t kLargestScale = 38;
  Arguments arguments;
  if (!in.Accept("(")) return arguments;
  arguments.length = LEVADA_TRY(in.TakeNumber());
  if (in.Accept(",")) arguments.scale = std::min(LEVADA_TRY(in.TakeNumber()), kLargestScale);
  LEVADA_TRY(in.Expect(")"));
  return arguments;
}

void ApplyArguments(const Arguments& arguments, ColumnSpec& spec) {
  constexpr std::uint32_t kFloatBits = 24;
  constexpr std::uint32_t kDefaultDigits = 10;
  constexpr std::uint32_t kDefaultDimensions = 2048;
  constexpr std::uint32_t kMicrosecondDigits = 6;
  ColumnDef& column = spec.column;
  const std::uint32_t length = arguments.length.value_or(0);
  switch (column.type) {
    case SqlType::kFloat:
    case SqlType::kDouble:
      column.scale = arguments.scale;
      if (arguments.scale) column.display_width = length;
      if (!arguments.scale && length > kFloatBits) column.type = SqlType::kDouble;
      break;
    case SqlType::kDecimal:
      column.length = length == 0 ? kDefaultDigits : length;
      column.scale = arguments.scale.value_or(0);
      break;
    case SqlType::kBit:
      column.length = std::max(length, 1U);
      break;
    case SqlType::kTime:
    case SqlType::kDateTime:
    case SqlType::kTimestamp:
      column.scale = std::min(length, kMicrosecondDigits);
      break;
    case SqlType::kChar:
    case SqlType::kVarChar:
      column.length = arguments.length.value_or(1);
      break;
    case SqlType::kText:
      spec.text_length = length;
      break;
    case SqlType::kVector:
      column.length = arguments.length.value_or(kDefaultDimensions);
      break;
    default:
      if (length != 0 && (column.type <= SqlType::kBigInt || column.type == SqlType::kYear)) {
        column.display_width = length;
      }
  }
}

Result<void> ParseModifiers(TokenStream& in, ColumnDef& column) {
  CharsetChoice charset{.name = column.charset};
  for (;;) {
    if (in.Accept("ZEROFILL")) {
      column.zerofill = column.is_unsigned = column.type <= SqlType::kDecimal;
    } else if (in.Accept("UNSIGNED")) {
      column.is_unsigned = column.type <= SqlType::kDecimal;
    } else if (in.Accept("ASCII")) {
      charset.name = "latin1";
    } else if (in.Accept("UNICODE")) {
      charset.name = "ucs2";
    } else if (in.Accept("BYTE")) {
      charset.name = kBinaryCharset;
    } else if (in.Accept("COMPRESSED =")) {
      in.Take();
    } else if (!in.AcceptAny({"SIGNED", "BINARY", "COMPRESSED"}) && !LEVADA_TRY(AcceptCharset(in, charset))) {
      break;
    }
  }
  if (HasCharset(column.type)) column.charset = charset.name;
  return {};
}

std::string SpatialType(std::string_view phrase, ServerVersion version) {
  if (!phrase.ends_with("COLLECTION")) return AsciiLower(phrase);
  return version.IsMySqlAtLeast(80000) ? "geomcollection" : "geometrycollection";
}

}  // namespace

void SettleDisplayWidth(ColumnDef& column, ServerVersion version) {
  const bool is_year = column.type == SqlType::kYear;
  if (column.type > SqlType::kBigInt && !is_year) return;
  const bool is_boolean =
      column.type == SqlType::kTinyInt && column.display_width == 1 && !column.is_unsigned;
  if (version.IsMySqlAtLeast(80019) && !column.zerofill && !is_boolean) {
    column.display_width = 0;
  } else if (column.display_width == 0) {
    constexpr std::uint32_t kYearDigits = 4;
    constexpr std::array<std::uint32_t, 5> kSigned{4, 6, 9, 11, 20};
    constexpr std::array<std::uint32_t, 5> kUnsigned{3, 5, 8, 10, 20};
    column.display_width =
        is_year ? kYearDigits
                : (column.is_unsigned ? kUnsigned : kSigned).at(std::to_underlying(column.type));
  }
}

Result<ColumnSpec> ParseType(TokenStream& in) {
  const Spelling spelling = LEVADA_TRY(ParseSpelling(in));
  ColumnSpec spec{.column = {.type = spelling.type,
                             .charset = std::string(spelling.charset),
                             .display_width = spelling.display_width}};
  if (spelling.type == SqlType::kGeometry)
    spec.column.spatial_type = SpatialType(spelling.phrase, in.dialect().version);
  if (spelling.type == SqlType::kEnum || spelling.type == SqlType::kSet) {
    spec.labels = LEVADA_TRY(ParseLabels(in));
  } else {
    ApplyArguments(LEVADA_TRY(ParseArguments(in)), spec);
  }
  LEVADA_TRY(ParseModifiers(in, spec.column));
  SettleDisplayWidth(spec.column, in.dialect().version);
  return spec;
}

Result<bool> AcceptCharset(TokenStream& in, CharsetChoice& choice) {
  const bool collates = in.Accept("COLLATE");
  if (!collates && !in.AcceptAny({"CHARACTER SET", "CHAR SET", "CHARSET"})) return false;
  in.Accept("=");
  if (in.Accept("DEFAULT")) {
    if (!collates) choice = {.is_default = true};
    return true;
  }

  const TokenStream at_name = in;
  const std::string name = AsciiLower(in.TakeValue());
  if (collates && name.starts_with("uca1400_")) return true;  // MariaDB's, for any Unicode character set.
  const Charset* charset = collates ? Charset::OfCollation(name) : Charset::Named(name);
  if (charset == nullptr) return at_name.Unexpected();
  if (!collates || choice.name.empty()) choice = {.name = std::string(charset->name())};
  return true;
}

}  // namespace levada::mysql
