# Everything that builds, lints and tests levada; `make` installs it. The database servers that the tests
# start cannot share one environment, so each gets its own (tests/harness/installs.py).
name: levada
channels:
  - conda-forge
dependencies:
  # Build
  - gxx=15.2.0
  - sysroot_linux-64=2.28
  - cmake=4.3.3
  - ninja=1.13.2
  - ccache=4.13.6
  - mold=2.40.4
  - patchelf=0.19.2  # For `make package`.
  # Libraries
  - libarrow=25.0.0
  - libparquet=25.0.0
  - mariadb-connector-c=3.4.8
  - simdjson=4.6.4
  - simdutf=8.2.0
  - fast_float=8.1.0
  - nlohmann_json=3.12.0
  - cli11=2.6.2
  - yaml-cpp=0.8.0
  - spdlog=1.17.0
  - fmt=12.1.0
  - xxhash=0.8.3
  - zstd=1.5.7
  - libdeflate=1.25
  - libsqlite=3.54.1
  - openssl=3.6.5
  - re2=2025.11.05
  - libduckdb=1.5.1  # Loaded only when a transform needs it.
  - librdkafka=2.14.1
  - libprotobuf=7.35.1
  - asio=1.36.0
  - pcre2=10.47
  - zlib=1.3.2
  - libutf8proc=2.11.3
  - libiconv=1.18
  - libcurl=8.21.0
  - libpq=18.6
  - pugixml=1.15
  - libthrift=0.22.0
  - cpp-httplib=0.43.2
  - prometheus-cpp=1.3.0
  - libjemalloc=5.3.0
  - libboost-headers=1.91.0  # For Thrift's own headers.
  # Tests and lint
  - gtest=1.17.0
  - gmock=1.17.0
  - rapidcheck=2023.4.13
  - clang-tools=22.1.0
  - clang-22=22.1.5  # The headers that clang-tidy needs, and libFuzzer.
  - python=3.13
  - pytest=9.0.3
  - pytest-xdist=3.8.0
  - pymysql=1.1.2
  - pg8000=1.31.5
  - pyarrow-core=25.0.0
  - python-confluent-kafka=2.14.0
  - jsonschema=4.26.0
  - prometheus_client=0.26.0
  - cryptography=50.0.2
  - ruff=0.15.9
  - mypy=1.20.0
  - types-pymysql=1.1.0.20251220
