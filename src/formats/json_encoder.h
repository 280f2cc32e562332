#pragma once

#include <memory>

#include "formats/encoder.h"
#include "formats/time_zone.h"

namespace levada {

/// The `json` format, which docs/json.md describes.
std::unique_ptr<Encoder> MakeJsonEncoder(TimeZone zone);

}  // namespace levada
