cmake_minimum_required(VERSION 3.21)
project(lakevac VERSION 0.1.0 LANGUAGES NONE DESCRIPTION "Garbage collector for Delta Lake and Iceberg tables")

option(LAKEVAC_SQLITE "Support SQL catalogs in SQLite" ON)
option(LAKEVAC_POSTGRES "Support SQL catalogs in PostgreSQL, through libpq" ON)
option(LAKEVAC_TESTS "Build the unit tests and the test tools" OFF)
option(LAKEVAC_WERROR "Treat warnings as errors" OFF)
option(LAKEVAC_PORTABLE "Link for a manylinux wheel" OFF)
set(LAKEVAC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
include(cmake/libraries.cmake)

# Assertions stay on: a program that deletes files should stop at its own bug.
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 LAKEVAC_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat-security
                    -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed)
if(LAKEVAC_WERROR)
    add_compile_options(-Werror)
endif()
if(LAKEVAC_SANITIZE)
    add_compile_options(-fsanitize=${LAKEVAC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${LAKEVAC_SANITIZE})
endif()

# The hot loops cross files: reading a listing calls core's small string functions for every key.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

# Views and entries are small structs, which those loops pass by the million. GCC would clear each with an
# instruction that is slow to start, and read as one vector what it has just written as two words.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign LAKEVAC_HAS_MEMSET_STRATEGY)
if(LAKEVAC_HAS_MEMSET_STRATEGY AND CMAKE_BUILD_TYPE STREQUAL Release)
    add_compile_options(-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign -fno-tree-slp-vectorize)
    add_link_options(-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign)
endif()

find_package(Threads REQUIRED)

# Makes a static library of FOLDER, less its main.c. The folder is reached through an include directory
# that holds nothing else, so a target can include only the folders that it links.
function(lakevac_layer folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(${folder} STATIC ${sources})
    set(view ${PROJECT_BINARY_DIR}/include/${folder}-view)
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
    target_include_directories(${folder} PUBLIC ${view})
    target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

set(layers core storage proto worker coordinator)
foreach(layer ${layers})
    add_subdirectory(${layer})
endforeach()

# Neither program links while the sources have a circle of includes, or break another rule of the layout.
list(TRANSFORM layers APPEND "/*.[ch]" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE layer_files CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT layout-checked
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/check_layout.cmake
    COMMAND ${CMAKE_COMMAND} -E touch layout-checked
    DEPENDS cmake/check_layout.cmake ${layer_files}
    COMMENT "Checking the layout" VERBATIM)
add_custom_target(check-layout DEPENDS layout-checked)
add_dependencies(lakevac check-layout)
add_dependencies(lakevac-worker check-layout)

include(GNUInstallDirs)
install(TARGETS lakevac lakevac-worker)

if(LAKEVAC_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

add_subdirectory(deploy/packaging)
