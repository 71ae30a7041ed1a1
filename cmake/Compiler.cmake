# How all C in the project is compiled.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)

# An implicit fused multiply-add rounds differently, and every back end must give the same bytes.
add_compile_options(-ffp-contract=off -fno-math-errno)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef
                    -Wpointer-arith -Wwrite-strings -Wformat-security
                    -Werror=implicit-function-declaration)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Messages are cut to fit their buffers on purpose; level 1 reports exactly that.
    add_compile_options(-Wno-format-truncation)
else()
    # Unlike gcc, clang reports the idiom of zeroing a struct by naming only its first fields.
    add_compile_options(-Wno-missing-field-initializers)
endif()
if(OSW_WERROR)
    add_compile_options(-Werror)
endif()

if(OSW_SANITIZE)
    add_compile_options(-fsanitize=${OSW_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -g1)
    add_link_options(-fsanitize=${OSW_SANITIZE})
    # What a program that has no sanitizer must preload, to load a module that has.
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND OSW_SANITIZE MATCHES "(a)ddress|(t)hread")
        execute_process(COMMAND ${CMAKE_C_COMPILER}
                                -print-file-name=lib${CMAKE_MATCH_1}${CMAKE_MATCH_2}san.so
                        OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    endif()
endif()
