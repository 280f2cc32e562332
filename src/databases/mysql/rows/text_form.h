#pragma once

#include <cstdint>

namespace levada::mysql {

/// Whether text is converted, or left as the bytes that the table stores, which keys are compared by.
enum class TextForm : std::uint8_t { kUtf8, kStored };

}  // namespace levada::mysql
