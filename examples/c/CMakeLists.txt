# A project of its own, which uses an installed omnisweep.
cmake_minimum_required(VERSION 3.21)
project(omnisweep_examples LANGUAGES C)

find_package(omnisweep 0.1 REQUIRED COMPONENTS core io)

add_executable(measure_sphere measure_sphere.c)
target_link_libraries(measure_sphere PRIVATE omnisweep::core)

add_executable(check_capture check_capture.c)
target_link_libraries(check_capture PRIVATE omnisweep::io)

add_executable(stitch_capture stitch_capture.c)
target_link_libraries(stitch_capture PRIVATE omnisweep::io)

add_executable(measure_sphere_static measure_sphere.c)
target_link_libraries(measure_sphere_static PRIVATE omnisweep::core_static)

add_executable(check_capture_static check_capture.c)
target_link_libraries(check_capture_static PRIVATE omnisweep::io_static)
