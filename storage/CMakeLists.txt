pkg_check_modules(STORAGE_LIBS REQUIRED IMPORTED_TARGET expat)
# Loaded on first use (see core/base/library.h). Nothing refers to them, so the linker leaves them out.
pkg_check_modules(LOADED_LIBS REQUIRED IMPORTED_TARGET libcurl>=7.80 libcrypto>=3 libpq sqlite3)
lakevac_layer(storage core PkgConfig::STORAGE_LIBS PkgConfig::LOADED_LIBS Threads::Threads)
