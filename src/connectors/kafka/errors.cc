#include "connectors/kafka/errors.h"

#include "connectors/kafka/handles.h"

namespace levada::kafka {
namespace {

ErrorKind KindOf(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_REQUEST:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
      return ErrorKind::kConfig;
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return ErrorKind::kFailed;
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      return ErrorKind::kBadData;
    default:
      return ErrorKind::kTransient;
  }
}

}  // namespace

Error ErrorOf(rd_kafka_resp_err_t code, std::string_view detail) {
  // This is the answer to writing the offsets of a group that others have joined.
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID) return Fail(ErrorKind::kFailed, "the group has members");
  // librdkafka gives these the code of a login that a broker has refused.
  if (detail.contains("Failed to acquire SASL OAUTHBEARER token") || detail.contains("GSSAPI Error")) {
    return Fail(ErrorKind::kTransient, "{}", detail)
        .Hint("check that the server of the tokens or tickets is running, and takes the credentials");
  }
  Error error = Fail(KindOf(code), "{}", detail.empty() ? rd_kafka_err2str(code) : detail);
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
      return std::move(error).Hint("check the user, the password and the mechanism that `sasl` names");
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return std::move(error).Hint(
          "a source's account needs Read on each topic; a sink's needs Write on each topic, Create on any "
          "that is missing, and Read on checkpoint_topic");
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return std::move(error).Hint("the account needs Read on the group");
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
      return std::move(error).Hint(
          "set session.timeout.ms between the brokers' group.min.session.timeout.ms and "
          "group.max.session.timeout.ms");
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return std::move(error).Hint(
          "shorten commit_interval or transaction.timeout.ms, which by default is a minute longer; or raise "
          "the brokers' transaction.max.timeout.ms");
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return std::move(error).Hint("a compacted topic takes only records with a key, which `key` can give");
    default:
      return error;
  }
}

Result<void> Outcome(rd_kafka_error_t* returned) {
  const ErrorHandle error(returned);
  if (!error) return {};
  return ErrorOf(rd_kafka_error_code(returned), rd_kafka_error_string(returned));
}

}  // namespace levada::kafka
