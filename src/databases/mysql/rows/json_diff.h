#pragma once

#include <string_view>

#include "base/byte_buffer.h"
#include "databases/mysql/rows/binary_json.h"

namespace levada::mysql {

/// As AppendJsonText, for `document` after the replacements, insertions and removals that a partial JSON
/// update logs in `diffs`. False if either is damaged, or a path leads nowhere. Both must be padded.
[[nodiscard]] bool AppendPatchedJsonText(std::string_view document, std::string_view diffs,
                                         JsonDialect dialect, ByteBuffer& out);

}  // namespace levada::mysql
