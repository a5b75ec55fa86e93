lakevac_layer(worker proto storage)
add_executable(lakevac-worker main.c)
target_link_libraries(lakevac-worker PRIVATE worker)
