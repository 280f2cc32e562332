#include "databases/mysql/client/client_errors.h"

#include <errmsg.h>
#include <mysqld_error.h>

namespace levada::mysql {
namespace {

// MySQL's own, which MariaDB's headers lack.
constexpr unsigned kServerOffline = 3032;
constexpr unsigned kUserLockDeadlock = 3058;
constexpr unsigned kRolledBackByGroup = 3101;
constexpr unsigned kAccountLocked = 3118;
constexpr unsigned kSecureTransportRequired = 3159;
constexpr unsigned kSessionKilled = 3169;
constexpr unsigned kIdleTooLong = 4031;

}  // namespace

ErrorKind KindOfError(unsigned code) {
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_SSL_CONNECTION_ERROR:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case ER_CONNECTION_KILLED:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_ABORTED:
    case ER_TABLE_DEF_CHANGED:
    case ER_WARN_I_S_SKIPPED_TABLE:  // A table is described while another session alters it.
    case ER_NEED_REPREPARE:
    case ER_OPTION_PREVENTS_STATEMENT:  // read_only, as in a switchover.
    case ER_READ_ONLY_MODE:
    case ER_UNKNOWN_COM_ERROR:  // A Galera node that is not in sync.
    case kRolledBackByGroup:
    case kServerOffline:
    case kUserLockDeadlock:
    case kSessionKilled:
    case kIdleTooLong:
      return ErrorKind::kTransient;
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
    case ER_MUST_CHANGE_PASSWORD:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
    case CR_PLUGIN_NOT_ALLOWED:
    case kAccountLocked:
    case kSecureTransportRequired:
      return ErrorKind::kConfig;
    default:
      return ErrorKind::kFailed;
  }
}

bool IsOfFullDisk(unsigned code) { return code == ER_DISK_FULL || code == ER_RECORD_FILE_FULL; }

// An account that requires TLS is refused just as a wrong password is.
bool MayWantTls(unsigned code) { return code == kSecureTransportRequired || code == ER_ACCESS_DENIED_ERROR; }

Error AdviseOnConnecting(Error error, unsigned code) {
  switch (code) {
    case ER_ACCESS_DENIED_ERROR:
      return std::move(error).Hint(
          "check the user and the password, which `--set source.password_file=FILE` can give, or "
          "sink.password_file");
    case ER_PLUGIN_IS_NOT_LOADED:  // MySQL 8.4 pretends that an unknown user has a plugin, chosen at random.
      return std::move(error).Hint(
          "check the user's name; if it is right, give the user caching_sha2_password");
    case kSecureTransportRequired:
      return std::move(error).Hint("set tls=on");
    case CR_PLUGIN_NOT_ALLOWED:
      return std::move(error).Hint("this account's method sends the password as it is, so set tls=on");
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
      return std::move(error).Hint("check the host and the port, and that the server is running");
    case CR_SSL_CONNECTION_ERROR:
      if (error.message().contains("does not support it")) {
        return std::move(error)
            .As(ErrorKind::kConfig)
            .Hint("give the server a certificate, or leave out the tls options");
      }
      if (error.message().contains("unsupported protocol")) {
        return std::move(error)
            .As(ErrorKind::kConfig)
            .Hint("the server offers only TLS older than 1.2; upgrade it, or set tls=off");
      }
      // The connector has one code for a broken link and for a certificate that will never do.
      if (!error.message().contains("ertificate") && !error.message().contains("verif") &&
          !error.message().contains("No such file")) {
        return error;
      }
      return std::move(error)
          .As(ErrorKind::kConfig)
          .Hint(
              "tls_ca must have signed the server's certificate, which must name the host unless "
              "tls=verify-ca");
    default:
      return error;
  }
}

}  // namespace levada::mysql
