#include "base/random_token.h"

#include <fmt/format.h>

#include <random>

namespace levada {

std::string RandomToken() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace levada
