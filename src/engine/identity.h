#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/url.h"
#include "model/checkpoint.h"

namespace levada {

/// An endpoint less its options and secrets, the same from any working directory.
std::string EndpointId(Url url);

/// What a pipeline is known by from run to run: `name`, or if that is empty its endpoints less their options
/// and secrets. A source of local files adds this host, since the same path is other files on another.
std::string PipelineId(std::string_view name, const Url& source, const Url& sink);

/// The blob of a checkpoint that says which file's pipeline saved it.
inline constexpr const char* kSignatureBlob = "signature";

/// Tells apart pipelines that have one id by chance. `definition` is what the file at `path` says, less its
/// secrets. The folder does not count, since each deployment may have a new one.
std::shared_ptr<const Blob> SignatureOf(const std::string& path, std::string definition);

/// Refuses a position that a file of another name and another definition saved. One of the same name may just
/// have been edited, so that is only warned of.
Result<void> CheckSignature(const Blob& own, const Checkpoint& saved);

/// One safe file name that no other id has. An id that is already a plain word is its own.
std::string DirectoryNameFor(std::string_view id);

/// `$XDG_STATE_HOME/levada`, where pipelines have their directories unless the user names another place.
std::string DefaultStateHome();

}  // namespace levada
