#include "formats/value_style.h"

#include <utility>

#include "model/source_types.h"

namespace levada {
namespace {

using enum ValueType;

Form SelectForm(ValueType type) {
  switch (type) {
    case kInt8:
      return Form::kInt8;
    case kInt16:
    case kYear:
      return Form::kInt16;
    case kInt32:
      return Form::kInt32;
    case kInt64:
      return Form::kInt64;
    case kUInt8:
      return Form::kUInt8;
    case kUInt16:
      return Form::kUInt16;
    case kUInt32:
      return Form::kUInt32;
    case kUInt64:
    case kBit:
      return Form::kUInt64;
    case kFloat:
      return Form::kFloat;
    case kDouble:
      return Form::kDouble;
    case kDecimal:
      return Form::kDecimal;
    case kDate:
      return Form::kDate;
    case kTime:
      return Form::kTime;
    case kDateTime:
      return Form::kDateTime;
    case kTimestamp:
      return Form::kLocalTimestamp;
    case kEnum:
      return Form::kLabel;
    case kSet:
    case kText:
      return Form::kString;
    case kJson:
      return Form::kDocument;
    case kBytes:
    case kGeometry:
      return Form::kBase64;
    case kVector:
      return Form::kVector;
  }
  std::unreachable();
}

/// What all the peers have in common.
Form JavaForm(ValueType type) {
  if (type == kFloat) return Form::kJavaFloat;
  return type == kDouble ? Form::kJavaDouble : SelectForm(type);
}

Form DebeziumForm(const Column& column) {
  switch (column.type) {
    case kBit:
      return column.precision == 1 ? Form::kBoolean : Form::kBitBytes;
    case kDate:
      return Form::kInt32;
    case kTime:
      return Form::kInt64;
    case kDateTime:
      return column.scale.value_or(0) <= 3 ? Form::kEpochMillis : Form::kInt64;
    case kTimestamp:
      return Form::kIsoTimestamp;
    case kJson:
      return Form::kDocumentAsString;
    case kGeometry:
      return column.source_type == "point" ? Form::kPoint : Form::kGeometry;
    default:
      return JavaForm(column.type);
  }
}

Form FlinkCdcForm(const Column& column) {
  if (column.type == kTimestamp) return Form::kTrimmedIsoTimestamp;
  return column.type == kBytes ? Form::kJavaBuffer : DebeziumForm(column);
}

Form FlinkSqlForm(const Column& column) {
  if (column.type == kTimestamp) return Form::kUtcTimestamp;
  if (column.type == kBit || column.type == kJson) return DebeziumForm(column);
  return JavaForm(column.type);
}

Form FlinkPipelineForm(const Column& column, Decimals decimals) {
  if (column.type == kTimestamp) return Form::kTrimmedUtcTimestamp;
  if (column.type == kDateTime) return Form::kTrimmedDateTime;
  return column.type == kUInt64 && decimals == Decimals::kStripped ? Form::kStrippedUnsigned
                                                                   : FlinkSqlForm(column);
}

Notation CanalNotation(ValueType type) {
  switch (type) {
    case kYear:
      return {Form::kFourDigitYear, true};
    case kEnum:
      return {Form::kUInt16, true};
    case kSet:
      return {Form::kSetMask, true};
    case kJson:
      return {Form::kDocumentAsString};
    case kBytes:
    case kGeometry:
      return {Form::kLatin1};
    case kText:
    case kDate:
    case kTime:
    case kDateTime:
    case kTimestamp:
      return {SelectForm(type)};
    default:
      return {JavaForm(type), true};
  }
}

Notation DecimalNotation(Decimals decimals) {
  if (decimals == Decimals::kPrecise) return {Form::kDecimalBytes};
  if (decimals == Decimals::kDouble) return {Form::kDecimalAsDouble};
  if (decimals == Decimals::kStripped) return {Form::kStrippedDecimal};
  return {Form::kDecimal, decimals == Decimals::kString};
}

}  // namespace

Notation NotationOf(const Column& column, const ValueStyle& style) {
  constexpr int kMostDigitsInFlink = 38;
  if (column.type == kDecimal && style.dialect == Dialect::kFlinkPipeline &&
      column.precision > kMostDigitsInFlink) {
    return {Form::kDecimal, true};
  }
  if (column.type == kDecimal) return DecimalNotation(style.decimals);
  if (column.type == kInt8 && style.dialect != Dialect::kCanal &&
      (column.source_type == source_types::kBoolean ||
       (style.booleans && column.source_type == source_types::kTinyBoolean)))
    return {Form::kTinyBoolean};
  if (column.type == kUInt64 && style.precise_unsigned) return {Form::kUnsignedBytes};
  switch (style.dialect) {
    case Dialect::kSelect:
      return {SelectForm(column.type)};
    case Dialect::kDebezium:
      return {DebeziumForm(column)};
    case Dialect::kFlinkCdc:
      return {FlinkCdcForm(column)};
    case Dialect::kFlinkSql:
      return {FlinkSqlForm(column)};
    case Dialect::kFlinkPipeline:
      return {FlinkPipelineForm(column, style.decimals)};
    case Dialect::kCanal:
      return CanalNotation(column.type);
    case Dialect::kMaxwell:
      return {column.type == kSet ? Form::kSetArray : JavaForm(column.type)};
  }
  std::unreachable();
}

}  // namespace levada
