#pragma once

// The MariaDB connector installs ma_tls.h but not this header, which it includes and takes nothing from.
