# Shortens the compile of llama-cpp-python. run.py has CMake read this inside llama.cpp's project().

# The bindings never load llama-common, but their build forces it on, so -D can't turn it off.
set(LLAMA_BUILD_COMMON OFF CACHE BOOL "" FORCE)

# The arithmetic is all in ggml, which stays fully optimised. libllama mostly describes graphs.
if(NOT MSVC)
    cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)
endif()
