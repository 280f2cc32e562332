#pragma once

#include "base/result.h"

/// The AWS SDK and Arrow say these things only in their messages.
namespace levada::storage {

/// If it says that the server is not trusted, or that the bucket is elsewhere, it becomes a lasting error.
Error AdviseOnS3(Error error);

/// Whether Arrow's S3 filesystem was refused for lack of a right.
bool IsS3Denial(const Error& error);

}  // namespace levada::storage
