pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
lakevac_layer(proto core PkgConfig::ZMQ PkgConfig::MSGPACK)
