#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/checkpoint.h"

/// The form in which every sink stores a checkpoint. docs/state.md describes it.
namespace levada {

/// One line of JSON. Blobs appear only as their hashes; the sink stores their bytes apart.
Result<std::string> EncodeCheckpoint(const Checkpoint& checkpoint);

/// Gives the bytes stored under a hash, which is always 32 hexadecimal digits.
using BlobLoader = std::function<Result<std::string>(const std::string& hash)>;

/// Fails with kBadData if the text or a blob is damaged, and with kConfig if a newer levada wrote it.
Result<Checkpoint> DecodeCheckpoint(std::string_view text, const BlobLoader& load_blob);

}  // namespace levada
