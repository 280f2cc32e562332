#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <utility>

#include "base/result.h"
#include "storage/arrow_errors.h"

namespace levada::hudi {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using TypePtr = std::shared_ptr<arrow::DataType>;

/// A table's columns, less Hudi's own five.
using FieldsPtr = std::shared_ptr<arrow::Schema>;

inline Result<void> FromArrow(const arrow::Status& status) {
  if (status.ok()) return {};
  return storage::Unwrapped(status);
}

template <typename T>
Result<T> FromArrow(arrow::Result<T> result) {
  if (result.ok()) return std::move(result).ValueUnsafe();
  return storage::Unwrapped(result.status());
}

}  // namespace levada::hudi

/// LEVADA_TRY for a call into Arrow.
#define LEVADA_TRY_ARROW(...) LEVADA_TRY(::levada::hudi::FromArrow(__VA_ARGS__))
