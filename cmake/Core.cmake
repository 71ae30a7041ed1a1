# libomnisweep, static and shared, from the same objects.

find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB simd_sources CONFIGURE_DEPENDS src/kernels/simd/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/kernels/simd/[^/]*$")

set(core_objects "")
function(osw_add_core_objects name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PRIVATE include src)
    set(core_objects ${core_objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

osw_embed_cuda_kernels(gpu_code_source)
osw_add_core_objects(omnisweep_portable ${core_sources} ${gpu_code_source})

# src/base/cpu.c checks at run time for exactly these features.
if(simd_sources AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    osw_add_core_objects(omnisweep_avx2 ${simd_sources})
    target_compile_definitions(omnisweep_avx2 PRIVATE OSW_SIMD_AVX2)
    target_compile_options(omnisweep_avx2 PRIVATE -mavx2 -mfma -mbmi2)

    osw_add_core_objects(omnisweep_avx512 ${simd_sources})
    target_compile_definitions(omnisweep_avx512 PRIVATE OSW_SIMD_AVX512)
    target_compile_options(omnisweep_avx512 PRIVATE -mavx512f -mavx512bw -mavx512dq -mavx512vl
                                                    -mfma -mbmi2)

    target_compile_definitions(omnisweep_portable PRIVATE OSW_HAVE_X86_SIMD)
endif()

add_library(omnisweep_static STATIC ${core_objects})
add_library(omnisweep_shared SHARED ${core_objects})
foreach(library omnisweep_static omnisweep_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME omnisweep)
    target_include_directories(${library} PUBLIC include)
    target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()
