// What the libraries to preload have in common.

#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <string>

inline std::string PathOf(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

template <typename Function>
Function* Real(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}
