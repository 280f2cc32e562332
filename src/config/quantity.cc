#include "config/quantity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "base/strings.h"

namespace levada {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t size;
};

// A value is shown in the first unit that divides it.
constexpr auto kByteUnits = std::to_array<Unit>({{"TB", 1'000'000'000'000},
                                                 {"TiB", 1ULL << 40},
                                                 {"GB", 1'000'000'000},
                                                 {"GiB", 1 << 30},
                                                 {"MB", 1'000'000},
                                                 {"MiB", 1 << 20},
                                                 {"kB", 1'000},
                                                 {"KiB", 1 << 10},
                                                 {"B", 1},
                                                 {"", 1}});
constexpr auto kTimeUnits = std::to_array<Unit>(
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"min", 60'000}, {"s", 1'000}, {"ms", 1}});

constexpr double kMostBytes = 1e15;
// Ten years: a clock that counts nanoseconds can still add it to the present.
constexpr double kMostMilliseconds = 3650 * 86'400'000.0;

std::optional<std::uint64_t> Parse(std::string_view text, std::span<const Unit> units, double most) {
  text = TrimSpace(text);
  if (text == "0") return 0;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> count = ParseNumber<double>(text.substr(0, digits));
  const auto unit = std::ranges::find_if(units, [&](const Unit& known) {
    return EqualsIgnoringCase(known.name, TrimSpace(text.substr(digits)));
  });
  if (!count || unit == units.end()) return std::nullopt;
  const double total = *count * static_cast<double>(unit->size);
  if (total > most) return std::nullopt;
  return std::llround(total);
}

std::string Format(std::uint64_t total, std::span<const Unit> units) {
  if (total == 0) return "0";
  const Unit& unit = *std::ranges::find_if(units, [&](const Unit& known) { return total % known.size == 0; });
  return std::to_string(total / unit.size).append(unit.name);
}

}  // namespace

Result<std::size_t> ParseBytes(std::string_view text) {
  if (const auto bytes = Parse(text, kByteUnits, kMostBytes)) return *bytes;
  return Fail(ErrorKind::kConfig, "'{}' is not a size such as 64MB or 1GiB", text);
}

std::string FormatBytes(std::size_t bytes) { return Format(bytes, kByteUnits); }

Result<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  if (const auto count = Parse(text, kTimeUnits, kMostMilliseconds)) return std::chrono::milliseconds(*count);
  return Fail(ErrorKind::kConfig, "'{}' is not a duration such as 250ms, 30s, 10m, 2h or 7d", text);
}

std::string FormatDuration(std::chrono::milliseconds duration) {
  return Format(static_cast<std::uint64_t>(duration.count()), kTimeUnits);
}

}  // namespace levada
