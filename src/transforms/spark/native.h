#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/byte_reader.h"
#include "transforms/duckdb_statement.h"

/// Plain C++ functions that SQL can call, for what DuckDB does not do as Spark does. Each is `spark_NAME`
/// there. A NULL argument gives NULL, as does an empty optional. An error fails the row, and quotes no value.
namespace levada::transforms::spark {

/// Makes them all known to the connection's database.
void RegisterNatives(duckdb::Connection* connection);

/// A TIMESTAMP.
struct Moment {
  std::int64_t micros = 0;
};

/// A BLOB.
template <typename Holder = std::string_view>
struct Bytes {
  Holder bytes;
};

/// The longest text that a function may make of short arguments.
inline constexpr std::size_t kLongestText = 256 << 20;

/// What `Parse` makes of `text`, which is seldom new. Valid until this thread's next call with that `Parse`.
template <auto Parse>
const auto& Remembered(std::string_view text) {
  constexpr std::size_t kMostKept = 256;
  thread_local std::map<std::string, decltype(Parse(text)), std::less<>> known;
  if (const auto found = known.find(text); found != known.end()) return found->second;
  if (known.size() == kMostKept) known.clear();
  return known.emplace(text, Parse(text)).first->second;
}

/// As Java's Double.toString.
std::string JavaText(double value);

/// Less the blanks and control characters at its ends, as Spark's casts take it.
std::string_view TrimControls(std::string_view text);

/// Checks a path of get_json_object.
Result<void> CheckJsonPath(std::string_view path);

namespace native {

using duckdb::Index;
using duckdb::TypeId;

void RegisterNumbers(duckdb::Connection* connection);
void RegisterTexts(duckdb::Connection* connection);
void RegisterPatterns(duckdb::Connection* connection);
void RegisterJson(duckdb::Connection* connection);
void RegisterTimes(duckdb::Connection* connection);

/// A result of kList is one of texts.
void Register(duckdb::Connection* connection, std::string_view name, std::span<const TypeId> parameters,
              TypeId result, void (*run)(duckdb::CallInfo*, duckdb::Chunk*, duckdb::Vector*));

template <typename T>
inline constexpr TypeId kTypeOf = kTypeOf<typename T::value_type>;
template <>
inline constexpr TypeId kTypeOf<bool> = TypeId::kBoolean;
template <>
inline constexpr TypeId kTypeOf<std::int64_t> = TypeId::kBigInt;
template <>
inline constexpr TypeId kTypeOf<float> = TypeId::kFloat;
template <>
inline constexpr TypeId kTypeOf<double> = TypeId::kDouble;
template <>
inline constexpr TypeId kTypeOf<Moment> = TypeId::kTimestamp;
template <>
inline constexpr TypeId kTypeOf<std::string> = TypeId::kVarchar;
template <>
inline constexpr TypeId kTypeOf<std::string_view> = TypeId::kVarchar;
template <>
inline constexpr TypeId kTypeOf<std::vector<std::string_view>> = TypeId::kList;
template <typename Holder>
inline constexpr TypeId kTypeOf<Bytes<Holder>> = TypeId::kBlob;

template <typename T>
T Read(const duckdb::ResultVector& vector, Index row) {
  if constexpr (kTypeOf<T> == TypeId::kVarchar || kTypeOf<T> == TypeId::kBlob) {
    return T{vector.At(row, 0)};
  } else {
    return Load<T>(vector.At(row, sizeof(T)).data());
  }
}

/// One row of a function's result.
struct Slot {
  void SetText(std::string_view text) const;
  void SetTexts(std::span<const std::string_view> texts) const;
  void SetFault(const Error& error) const;

  template <typename T>
  void Set(const T& value) const {
    if constexpr (requires { value.error(); }) {
      value ? Set(*value) : SetFault(value.error());
    } else if constexpr (requires { value.has_value(); }) {
      value ? Set(*value) : duckdb::SetNull(vector, row);
    } else if constexpr (kTypeOf<T> == TypeId::kVarchar) {
      SetText(value);
    } else if constexpr (kTypeOf<T> == TypeId::kBlob) {
      SetText(value.bytes);
    } else if constexpr (kTypeOf<T> == TypeId::kList) {
      SetTexts(value);
    } else {
      std::memcpy(data + (row * sizeof value), &value, sizeof value);
    }
  }

  duckdb::CallInfo* call;
  duckdb::Vector* vector;
  char* data;
  Index row = 0;
};

template <auto Function>
struct Adapter;

template <typename Returned, typename... Parameters, Returned (*Function)(Parameters...)>
struct Adapter<Function> {
  static void Run(duckdb::CallInfo* call, duckdb::Chunk* chunk, duckdb::Vector* result) {
    [&]<std::size_t... Place>(std::index_sequence<Place...>) {
      const std::array inputs{duckdb::ResultVector(chunk, Place)...};
      Slot slot{call, result, static_cast<char*>(duckdb::Call().vector_get_data(result))};
      for (const Index rows = duckdb::Call().data_chunk_get_size(chunk); slot.row < rows; ++slot.row) {
        if ((inputs[Place].HasValue(slot.row) && ...)) {
          slot.Set(Function(Read<Parameters>(inputs[Place], slot.row)...));
        } else {
          duckdb::SetNull(result, slot.row);
        }
      }
    }(std::index_sequence_for<Parameters...>());
  }

  static void Add(duckdb::Connection* connection, std::string_view name) {
    Register(connection, name, std::array{kTypeOf<Parameters>...}, kTypeOf<Returned>, Run);
  }
};

template <auto Function>
void Add(duckdb::Connection* connection, std::string_view name) {
  Adapter<Function>::Add(connection, name);
}

}  // namespace native
}  // namespace levada::transforms::spark
