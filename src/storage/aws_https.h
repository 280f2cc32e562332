#pragma once

namespace levada::storage {

/// Has every client of the AWS SDK trust AuthoritiesFile(): Arrow's, a Bucket's, and those with which the SDK
/// fetches credentials, which no setting reaches. Call it before the SDK is started.
void PassAuthoritiesToAws();

}  // namespace levada::storage
