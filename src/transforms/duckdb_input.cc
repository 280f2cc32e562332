#include "transforms/duckdb_input.h"

#include <simdutf.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "transforms/duckdb_nested.h"
#include "transforms/exact.h"

namespace levada::transforms::duckdb {
namespace {

/// Arithmetic on narrower decimals stays in 64 bits, and would overflow where MySQL's does not.
constexpr int kLeastDigits = 19;

thread_local Input* current = nullptr;

/// Integers are widened as MySQL widens them, so that the product of two SMALLINTs fits.
TypeId TypeOf(const Column& column, Typing typing) {
  using enum ValueType;
  if (column.is_body && column.type == kBytes) return TypeId::kVarchar;
  switch (column.type) {
    case kUInt64:
    case kBit:
      return TypeId::kUBigInt;
    case kFloat:
      return TypeId::kFloat;
    case kDouble:
      return TypeId::kDouble;
    case kDecimal:
      return TypeId::kDecimal;
    case kDate:
      return TypeId::kDate;
    case kTime:
      return typing == Typing::kPlain ? TypeId::kBigInt : TypeId::kInterval;
    case kDateTime:
      return TypeId::kTimestamp;
    case kTimestamp:
      return typing == Typing::kPlain ? TypeId::kTimestamp : TypeId::kTimestampTz;
    case kEnum:
    case kSet:
    case kText:
    case kJson:
      return TypeId::kVarchar;
    case kBytes:
    case kGeometry:
    case kVector:
      return TypeId::kBlob;
    default:
      return TypeId::kBigInt;
  }
}

LogicalType* NewType(const Column& column, Typing typing) {
  if (const avro::TypePtr nested = typing == Typing::kPlain ? NestedTypeOf(column) : nullptr) {
    return NewNestedType(*nested);
  }
  if (column.type == ValueType::kDecimal) {
    return Call().create_decimal_type(std::clamp(column.precision, kLeastDigits, kMostDigits),
                                      column.scale.value_or(0));
  }
  LogicalType* type = Call().create_logical_type(TypeOf(column, typing));
  if (column.type == ValueType::kJson && typing == Typing::kOwn) Call().logical_type_set_alias(type, "JSON");
  return type;
}

void AddColumn(CallInfo* call, const Column& column, Typing typing) {
  LogicalType* type = NewType(column, typing);
  Call().bind_add_result_column(call, column.name.c_str(), type);
  Call().destroy_logical_type(&type);
}

template <typename Read>
void FillValues(Vector* vector, std::span<const LiveImage> images, const Read& read) {
  auto* out = static_cast<char*>(Call().vector_get_data(vector));
  for (const LiveImage& image : images) {
    const auto value = read(image);
    std::memcpy(out, &value, sizeof value);
    out += sizeof value;
  }
}

template <typename Read>
void FillTexts(Vector* vector, std::span<const LiveImage> images, const Read& read) {
  for (Index i = 0; i < images.size(); ++i) {
    const std::string_view text = read(images[i]);
    Call().vector_assign_string_element_len(vector, i, text.data(), text.size());
  }
}

/// DuckDB's -infinity stands for the zero date.
template <typename T>
void FillMoments(Vector* vector, std::span<const LiveImage> images, const ColumnView& view) {
  FillValues(vector, images, [&](const LiveImage& at) {
    return view.HasValue(at.image) ? view.ValueAt<T>(at.image) : -std::numeric_limits<T>::max();
  });
}

template <typename Wide>
void FillWidened(Vector* vector, std::span<const LiveImage> images, const Column& column,
                 const ColumnView& view) {
  WithStorage(column, [&]<typename T>() {
    FillValues(vector, images,
               [&](const LiveImage& at) { return static_cast<Wide>(view.ValueAt<T>(at.image)); });
  });
}

/// For a decimal of 256 bits, whose values must fit in 38 digits.
Result<void> FillNarrowed(Vector* vector, std::span<const LiveImage> images, const Column& column,
                          const ColumnView& view) {
  constexpr Exact kLimit = PowerOfTen(kMostDigits);
  const auto halves = [&](const LiveImage& at) { return view.ValueAt<std::array<Exact, 2>>(at.image); };
  for (const LiveImage& at : images) {
    const auto [low, high] = halves(at);
    if (!view.HasValue(at.image) || (high == (low < 0 ? -1 : 0) && low < kLimit && low > -kLimit)) continue;
    return AtChange(
        Fail(ErrorKind::kBadData, "a value of {} has more than the {} digits that expressions take",
             column.name, kMostDigits),
        *at.run);
  }
  FillValues(vector, images, [&](const LiveImage& at) { return halves(at)[0]; });
  return {};
}

Result<void> RequireText(const Column& body, const ColumnView& view, std::span<const LiveImage> images) {
  for (const LiveImage& at : images) {
    const std::string_view bytes = view.HasValue(at.image) ? view.BytesAt(at.image) : "";
    if (!simdutf::validate_utf8(bytes.data(), bytes.size()))
      return Fail(ErrorKind::kBadData, "{} is not UTF-8, which expressions need", body.name);
  }
  return {};
}

void FillValidity(Vector* vector, std::span<const LiveImage> images, const ColumnView& view) {
  if (view.validity == nullptr) return;
  Call().vector_ensure_validity_writable(vector);
  std::uint64_t* validity = Call().vector_get_validity(vector);
  for (std::size_t i = 0; i < images.size(); ++i) {
    const std::size_t image = images[i].image;
    if (!view.HasValue(image) && view.NoteAt(image).is_null())
      validity[i / 64] &= ~(std::uint64_t{1} << (i % 64));
  }
}

}  // namespace

void Input::Register(Connection* connection) {
  TableFunction* function = Call().create_table_function();
  Call().table_function_set_name(function, std::string(kFunction).c_str());
  Call().table_function_set_bind(function, Bind);
  Call().table_function_set_init(function, Start);
  Call().table_function_set_function(function, Produce);
  Call().table_function_supports_projection_pushdown(function, true);
  LEVADA_CHECK(Call().register_table_function(connection, function) == State::kSuccess);
  Call().destroy_table_function(&function);
}

Input::Input(const TableSchema& schema, Typing typing) : schema_(schema), typing_(typing) {
  LEVADA_CHECK(current == nullptr);
  current = this;
}

Input::Input(const TableRows& rows, std::span<const LiveImage> images, Typing typing)
    : Input(*rows.schema, typing) {
  rows_ = &rows;
  waiting_ = images;
}

Input::~Input() { current = nullptr; }

void Input::Bind(CallInfo* call) {
  LEVADA_CHECK(current != nullptr);
  for (const Column& column : current->schema_.columns) AddColumn(call, column, current->typing_);
  for (const std::string_view name : kExtraColumns) {
    Column column{.name = std::string(name)};
    if (name == kRowColumn) column.type = ValueType::kInt64;
    if (name == kEventTimeColumn) column.type = ValueType::kTimestamp;
    AddColumn(call, column, current->typing_);
  }
}

void Input::Start(CallInfo* call) {
  LEVADA_CHECK(current != nullptr);
  current->wanted_columns_.resize(Call().init_get_column_count(call));
  for (Index i = 0; i < current->wanted_columns_.size(); ++i) {
    current->wanted_columns_[i] = Call().init_get_column_index(call, i);
  }
}

void Input::Produce(CallInfo* call, Chunk* chunk) {
  Input& input = *current;
  const auto images =
      input.waiting_.first(std::min<std::size_t>(input.waiting_.size(), Call().vector_size()));
  input.waiting_ = input.waiting_.subspan(images.size());
  for (Index i = 0; i < input.wanted_columns_.size(); ++i) {
    Result<void> filled =
        input.Fill(input.wanted_columns_[i], images, Call().data_chunk_get_vector(chunk, i));
    if (filled) continue;
    input.fault_ = std::move(filled).error();
    return Call().function_set_error(call, "unreadable input");
  }
  Call().data_chunk_set_size(chunk, images.size());
}

Result<void> Input::Fill(std::size_t index, std::span<const LiveImage> images, Vector* vector) const {
  if (index >= schema_.columns.size()) {
    FillExtra(kExtraColumns.at(index - schema_.columns.size()), images, vector);
    return {};
  }
  LEVADA_TRY(RequireComparable(*rows_, index, images));
  const Column& column = schema_.columns[index];
  const ColumnView view = ColumnView::Of(*rows_, index);
  if (column.is_body) LEVADA_TRY(RequireText(column, view, images));
  if (const avro::TypePtr nested = typing_ == Typing::kPlain ? NestedTypeOf(column) : nullptr) {
    return FillNested(*nested, view, images, vector).While("{}", column.name);
  }
  switch (TypeOf(column, typing_)) {
    case TypeId::kVarchar:
    case TypeId::kBlob:
      FillTexts(vector, images, [&](const LiveImage& at) {
        return view.HasValue(at.image) ? TextAt(column, view, at.image) : "";
      });
      break;
    case TypeId::kFloat:
      FillValues(vector, images, [&](const LiveImage& at) { return view.ValueAt<float>(at.image); });
      break;
    case TypeId::kDouble:
      FillValues(vector, images, [&](const LiveImage& at) { return view.ValueAt<double>(at.image); });
      break;
    case TypeId::kInterval:
      FillValues(vector, images, [&](const LiveImage& at) {
        return Interval{.micros = view.ValueAt<std::int64_t>(at.image)};
      });
      break;
    case TypeId::kDate:
      FillMoments<std::int32_t>(vector, images, view);
      break;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      FillMoments<std::int64_t>(vector, images, view);
      break;
    case TypeId::kDecimal:
      if (column.precision > kMostDigits) {
        LEVADA_TRY(FillNarrowed(vector, images, column, view));
      } else {
        FillWidened<Exact>(vector, images, column, view);
      }
      break;
    default:
      FillWidened<std::uint64_t>(vector, images, column, view);
  }
  FillValidity(vector, images, view);
  return {};
}

void Input::FillExtra(std::string_view name, std::span<const LiveImage> images, Vector* vector) const {
  if (name == kRowColumn) {
    FillValues(vector, images, [](const LiveImage& at) { return std::int64_t{at.image}; });
  } else if (name == kEventTimeColumn) {
    FillValues(vector, images,
               [](const LiveImage& at) { return at.run->origin.time.time_since_epoch().count(); });
  } else if (name == kOpColumn) {
    FillTexts(vector, images, [](const LiveImage& at) { return at.op(); });
  } else if (name == kImageColumn) {
    FillTexts(vector, images, [](const LiveImage& at) { return at.side(); });
  } else {
    const std::string_view text = name == kDatabaseColumn ? schema_.name.database : schema_.name.table;
    FillTexts(vector, images, [&](const LiveImage& /*at*/) { return text; });
  }
}

}  // namespace levada::transforms::duckdb
