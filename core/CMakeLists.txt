lakevac_layer(core PkgConfig::CJSON PkgConfig::XXHASH PkgConfig::ZSTD PkgConfig::LZ4 PkgConfig::ZLIB
              PkgConfig::DEFLATE ${SNAPPY_LIBRARY} m Threads::Threads)
