#pragma once

namespace levada::storage {

/// Has every client of the AWS SDK trust AuthoritiesFile(), and take an answer that breaks off for a fault of
/// the network. They are Arrow's, a Bucket's, and those with which the SDK fetches credentials, which no
/// setting reaches. Call it before the SDK is started.
void SetAwsHttpClient();

}  // namespace levada::storage
