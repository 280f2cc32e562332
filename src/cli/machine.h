#pragma once

namespace levada::cli {

/// Points the libraries, whose own defaults are those of where they were built, at this machine's certificate
/// authorities and at the plugins that lie beside them. Must be called before any thread is started.
void AdoptMachine();

}  // namespace levada::cli
