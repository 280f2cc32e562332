#pragma once

#include <arrow/array/array_base.h>

#include <cstddef>

namespace levada::hudi {

/// A value of an array whose values are as wide as `T`. Whether it is null is not looked at.
template <typename T>
T FixedValueAt(const arrow::Array& values, std::size_t row) {
  return values.data()->GetValues<T>(1)[row];
}

}  // namespace levada::hudi
