# Finds every library. If some are missing, one error names all their packages.

set(missing_libraries "")
set(missing_debs "")
set(missing_rpms "")

macro(note_missing library deb rpm)
    list(APPEND missing_libraries ${library})
    list(APPEND missing_debs ${deb})
    list(APPEND missing_rpms ${rpm})
endmacro()

# Makes the target PkgConfig::NAME, from MODULE or one of the further ones. dnf and zypper find a package by
# the module that it provides, so only Debian's needs naming.
macro(need name deb module)
    if(PKG_CONFIG_FOUND)
        pkg_search_module(${name} QUIET IMPORTED_TARGET ${module} ${ARGN})
    endif()
    if(NOT ${name}_FOUND)
        string(REGEX REPLACE ">=.*" "" bare_module ${module})
        note_missing(${module} ${deb} "'pkgconfig(${bare_module})'")
    endif()
endmacro()

include(CheckLanguage)
check_language(C)
if(CMAKE_C_COMPILER)
    enable_language(C)
else()
    note_missing("a C compiler" "gcc;libc6-dev" "gcc;glibc-devel")
    unset(CMAKE_C_COMPILER CACHE) # so that the next try looks again
endif()
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
    note_missing(pkg-config pkg-config pkgconf-pkg-config)
endif()

need(ZMQ libzmq3-dev libzmq>=4.3)
need(CZMQ libczmq-dev libczmq>=4.2)
need(MSGPACK libmsgpack-dev msgpack msgpack-c)
need(CURL libcurl4-openssl-dev libcurl>=7.80)
need(CRYPTO libssl-dev libcrypto>=3)
need(SSL libssl-dev libssl>=3)
need(EXPAT libexpat1-dev expat)
need(GSSAPI libkrb5-dev krb5-gssapi)
need(CJSON libcjson-dev libcjson>=1.7.15)
need(ZSTD libzstd-dev libzstd)
need(LZ4 liblz4-dev liblz4)
need(ZLIB zlib1g-dev zlib)
need(DEFLATE libdeflate-dev libdeflate)
need(XXHASH libxxhash-dev libxxhash)
need(YAML libyaml-dev yaml-0.1>=0.2)
# Not every distribution gives snappy a module.
find_library(SNAPPY_LIBRARY snappy)
if(NOT SNAPPY_LIBRARY)
    note_missing(snappy libsnappy-dev snappy-devel)
endif()
if(LAKEVAC_SQLITE)
    need(SQLITE libsqlite3-dev sqlite3)
endif()
if(LAKEVAC_POSTGRES)
    need(LIBPQ libpq-dev libpq)
endif()
if(LAKEVAC_TESTS)
    need(CMOCKA libcmocka-dev cmocka)
endif()

if(missing_libraries)
    list(REMOVE_DUPLICATES missing_debs)
    list(JOIN missing_libraries ", " libraries)
    list(JOIN missing_debs " " debs)
    list(JOIN missing_rpms " " rpms)
    message(FATAL_ERROR "To build lakevac, this machine lacks: ${libraries}. Install the packages, and try again.\n"
                        " Debian, Ubuntu:  apt-get install ${debs}\n"
                        " Red Hat (with EPEL), Fedora:  dnf install ${rpms}\n"
                        " SUSE:  zypper install ${rpms}")
endif()

# For the wheel, from Debian 12's packages. auditwheel bundles the other libraries, but never expat, which a bare
# Debian lacks, or the new libstdc++ that libzmq wants. With libbsd's arc4random in place of glibc 2.36's, the
# programs then run on Red Hat 9 and Amazon Linux 2023 too.
if(LAKEVAC_PORTABLE)
    set_property(TARGET PkgConfig::EXPAT PROPERTY INTERFACE_LINK_LIBRARIES -l:libexpat.a bsd)
    set_property(TARGET PkgConfig::ZMQ PROPERTY INTERFACE_LINK_LIBRARIES "")
    set_property(TARGET PkgConfig::CZMQ PROPERTY INTERFACE_LINK_LIBRARIES
                 -l:libczmq.a -l:libzmq.a -l:libstdc++.a bsd sodium pgm norm gssapi_krb5 uuid systemd lz4)
    add_link_options(LINKER:--exclude-libs,ALL)
endif()
