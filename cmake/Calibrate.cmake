# libomnisweep_calibrate: a library of its own, since it needs the solver.

find_path(CMINPACK_INCLUDE_DIR cminpack.h PATH_SUFFIXES cminpack-1)
find_library(CMINPACK_LIBRARY cminpack)
if(NOT (CMINPACK_INCLUDE_DIR AND CMINPACK_LIBRARY))
    message(FATAL_ERROR "Checking and refining need cminpack. On Debian and Ubuntu, `make setup` "
                        "installs libcminpack-dev. -DOSW_IO=OFF builds the core library alone.")
endif()

file(GLOB calibrate_sources CONFIGURE_DEPENDS calibrate/*.c)
add_library(omnisweep_calibrate STATIC ${calibrate_sources})
target_include_directories(omnisweep_calibrate PRIVATE src ${PROJECT_SOURCE_DIR})
target_include_directories(omnisweep_calibrate SYSTEM PRIVATE ${CMINPACK_INCLUDE_DIR})
set_target_properties(omnisweep_calibrate PROPERTIES OUTPUT_NAME omnisweep_calibrate)
target_link_libraries(omnisweep_calibrate PUBLIC omnisweep_static)
osw_link_system(omnisweep_calibrate ${CMINPACK_LIBRARY} m)

osw_add_shared_form(omnisweep_calibrate_shared omnisweep_calibrate omnisweep_shared)
