# The installers' llama.cpp: the lean build, with the licence that must travel with it.

include("${CMAKE_CURRENT_LIST_DIR}/lean-llama.cmake")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION llama_cpp/lib RENAME llama.cpp-LICENSE)

# Each CPU variant takes a minute to compile. CMAKE_ARGS=-DWILLVIZ_VARIANTS=sse42,haswell keeps only
# those. llama.cpp's targets can't be removed, so the others become empty, under a name that it
# doesn't look for.
function(willviz_empty_other_variants)
    set(empty "${CMAKE_BINARY_DIR}/empty.c")
    file(WRITE "${empty}" "int willviz_unused;\n")
    string(REPLACE "," ";" wanted "${WILLVIZ_VARIANTS}")
    foreach(target IN LISTS GGML_AVAILABLE_BACKENDS)
        if(target MATCHES "^ggml-cpu-(.+)$")
            if(NOT CMAKE_MATCH_1 IN_LIST wanted)
                set_target_properties(${target} PROPERTIES
                    SOURCES "${empty}" LINK_LIBRARIES "" OUTPUT_NAME "unused-${CMAKE_MATCH_1}")
            endif()
        endif()
    endforeach()
endfunction()

if(WILLVIZ_VARIANTS)
    cmake_language(DEFER CALL willviz_empty_other_variants)
endif()
