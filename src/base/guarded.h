#pragma once

#include <exception>
#include <new>
#include <utility>

#include "base/result.h"

namespace levada {

/// The Result that `call` returns, or an error for the exception that it throws.
template <typename Call>
auto Guarded(Call&& call) -> decltype(call()) {
  try {
    return std::forward<Call>(call)();
  } catch (const std::bad_alloc&) {
    return Fail(ErrorKind::kFailed, "out of memory");
  } catch (const std::exception& exception) {
    return Fail(ErrorKind::kFailed, "{}", exception.what());
  }
}

}  // namespace levada
