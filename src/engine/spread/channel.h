#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

/// How a step talks with the driver that started it: in frames, over standard input and output.
/// docs/spark.md describes them.
namespace levada::spread::channel {

/// The tag of a frame that is no block. A block's is its shard.
inline constexpr std::int32_t kMessage = -1;

/// Must come first.
void Open();

Result<void> Send(std::int32_t tag, std::string_view bytes);

/// Ends a list of frames.
Result<void> SendEnd();

/// Nothing at the end of a list. The end of the input is an error, since it means that the driver is gone.
Result<std::optional<std::string>> Receive();

/// A frame that must be there.
Result<std::string> ReceiveOne();

Result<std::vector<std::string>> ReceiveList();

}  // namespace levada::spread::channel
