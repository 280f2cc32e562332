#pragma once

#include "base/result.h"

/// What the error codes of the server and of its connector mean for a caller.
namespace levada::mysql {

/// The server cannot send the binlog from the position asked for.
constexpr unsigned kCannotReadBinlog = 1236;
constexpr unsigned kLockWaitTimeout = 1205;
constexpr unsigned kNoSuchDatabase = 1049;
constexpr unsigned kNoSuchTable = 1146;

ErrorKind KindOfError(unsigned code);

/// Whether the server has no room for a write.
bool IsOfFullDisk(unsigned code);

/// Whether a login that failed without TLS might succeed with it.
bool MayWantTls(unsigned code);

/// Adds what to do about a failure to connect.
Error AdviseOnConnecting(Error error, unsigned code);

}  // namespace levada::mysql
