#include "formats/encoder.h"

#include <utility>

#include "formats/json_encoder.h"

namespace levada {

void FormatOptions::Declare(OptionSet& options) {
  options.AddChoice("format", &format_, {"json"}, "How records are written.");
  options.AddParsed(
      "time_zone", "ZONE", "UTC",
      [this](std::string_view text) -> Result<void> {
        time_zone_ = LEVADA_TRY(TimeZone::Parse(text));
        return {};
      },
      "The zone in which TIMESTAMP values are shown: UTC, an offset such as +05:30, or a name such as "
      "Europe/Lisbon.");
}

Result<std::unique_ptr<Encoder>> FormatOptions::MakeEncoder() const {
  switch (format_) {
    case Format::kJson:
      return MakeJsonEncoder(time_zone_);
  }
  std::unreachable();
}

}  // namespace levada
