# For find_package(omnisweep). The components are core, calibrate and io. Each is the shared library
# omnisweep::NAME and the static one omnisweep::NAME_static.

include("${CMAKE_CURRENT_LIST_DIR}/omnisweep-targets.cmake")

foreach(omnisweep_part IN LISTS omnisweep_FIND_COMPONENTS)
    if(TARGET omnisweep::${omnisweep_part})
        set(omnisweep_${omnisweep_part}_FOUND TRUE)
    elseif(omnisweep_FIND_REQUIRED_${omnisweep_part})
        set(omnisweep_FOUND FALSE)
        string(CONCAT omnisweep_NOT_FOUND_MESSAGE "omnisweep has no component ${omnisweep_part} here. "
               "It has core, and calibrate and io unless it was built with OSW_IO=OFF.")
    endif()
endforeach()
unset(omnisweep_part)
