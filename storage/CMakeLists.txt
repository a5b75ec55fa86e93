pkg_check_modules(STORAGE_LIBS REQUIRED IMPORTED_TARGET libcurl libcrypto expat libpq sqlite3)
lakevac_layer(storage core PkgConfig::STORAGE_LIBS Threads::Threads)
