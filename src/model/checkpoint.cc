#include "model/checkpoint.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace levada {

std::shared_ptr<const Blob> Blob::Make(std::string bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return std::make_shared<const Blob>(fmt::format("{:016x}{:016x}", hash.high64, hash.low64),
                                      std::move(bytes));
}

}  // namespace levada
