# What the three libraries have in common. Each is static and shared, from the same objects.

# It changes only with a break of what tests/install/abi.txt records: see docs/c-api.md.
set(abi_version 0)

# Links the static `library` with the system's library files that follow. What is installed names
# them as linker flags, so that a user's project need not search for packages.
function(osw_link_system library)
    # CMake's searches may list a library twice, for release and for debugging.
    string(REGEX REPLACE "optimized;|;debug;[^;]*" "" files "${ARGN}")
    foreach(file IN LISTS files)
        get_filename_component(folder ${file} DIRECTORY)
        get_filename_component(name ${file} NAME)
        string(REGEX REPLACE "^(lib)?(.*)\\.(a|so)$" "\\2" name ${name})
        set(flags -l${name})
        if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
            list(PREPEND flags -L${folder})
        endif()
        target_link_libraries(${library} PUBLIC $<BUILD_INTERFACE:${file}>)
        foreach(flag IN LISTS flags)
            target_link_libraries(${library} INTERFACE $<INSTALL_INTERFACE:${flag}>)
        endforeach()
        set_property(TARGET ${library} APPEND PROPERTY system_files ${file})
        set_property(TARGET ${library} APPEND PROPERTY system_flags ${flags})
    endforeach()
endfunction()

# Makes `shared` from the objects of `static`. The shared library that it builds on may follow.
function(osw_add_shared_form shared static)
    get_target_property(name ${static} OUTPUT_NAME)
    get_target_property(system_files ${static} system_files)
    add_library(${shared} SHARED)
    set_target_properties(${shared} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
                          VERSION ${abi_version}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
                          SOVERSION ${abi_version})
    target_include_directories(${shared} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_options(${shared} PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--as-needed)
    if(NOT OSW_SANITIZE)
        target_link_options(${shared} PRIVATE LINKER:--no-undefined)
    endif()
    if(ARGN)
        # The core's hidden helpers, with the few public functions that share their files, are copied
        # from its archive and hidden. No state is doubled, since the core has no global variables.
        target_sources(${shared} PRIVATE $<TARGET_OBJECTS:${static}>)
        add_dependencies(${shared} ${static})
        target_link_libraries(${shared} PUBLIC ${ARGN} PRIVATE omnisweep_shared omnisweep_static)
        set_target_properties(${shared} PROPERTIES INSTALL_RPATH $ORIGIN)
    endif()
    target_link_libraries(${shared} PRIVATE ${system_files})
endfunction()
