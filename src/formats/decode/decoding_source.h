#pragma once

#include <memory>

#include "engine/source.h"
#include "formats/decode/options.h"

namespace levada::decode {

/// Makes `parcel` give what `decode` does, which calls `decoder`. If the decoder learns, that happens at
/// once, and what it then knows joins the parcel's checkpoint.
Result<void> Schedule(Decoder& decoder, std::move_only_function<Result<ChangeBatch>()> decode,
                      Parcel& parcel);

/// See DecodeOptions::Wrap. `options` are checked, and have a format.
std::unique_ptr<Source> MakeDecodingSource(std::unique_ptr<Source> source, DecodeOptions options,
                                           bool reads_rounds);

}  // namespace levada::decode
