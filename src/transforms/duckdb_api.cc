#include "transforms/duckdb_api.h"

#include <dlfcn.h>

namespace levada::transforms::duckdb {
namespace {

Result<Api> Open() {
  const auto failure = [] {
    return Fail(ErrorKind::kConfig, "cannot load DuckDB, which runs SQL expressions: {}", ::dlerror())
        .Hint("install libduckdb 1.5 beside levada's other libraries");
  };
  void* library = ::dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return failure();
  Api api;
#define LEVADA_RESOLVE(name, ...)                                                     \
  api.name = reinterpret_cast<decltype(api.name)>(::dlsym(library, "duckdb_" #name)); \
  if (api.name == nullptr) return failure();
  LEVADA_DUCKDB_FUNCTIONS(LEVADA_RESOLVE)
#undef LEVADA_RESOLVE
  return api;
}

const Result<Api>& Loaded() {
  static const Result<Api> kApi = Open();
  return kApi;
}

}  // namespace

Result<void> Load() {
  if (!Loaded()) return Loaded().error();
  return {};
}

const Api& Call() { return *Loaded(); }

}  // namespace levada::transforms::duckdb
