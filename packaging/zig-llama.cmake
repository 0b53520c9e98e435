# Has CMake use zig for every tool. WILLVIZ_ZIG names the program, whose first word picks the tool.

file(TO_CMAKE_PATH "$ENV{WILLVIZ_ZIG}" zig)
set(CMAKE_AR "${zig}" CACHE FILEPATH "")
set(CMAKE_RANLIB "${zig}" CACHE FILEPATH "")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF) # zig's linker can't list what it read
set(CMAKE_USER_MAKE_RULES_OVERRIDE "${CMAKE_CURRENT_LIST_DIR}/zig-archives.cmake")
set(CMAKE_C_COMPILER "${zig}" cc)
set(CMAKE_CXX_COMPILER "${zig}" c++)
set(CMAKE_ASM_COMPILER "${zig}" cc)
# zig writes debugging data unless it is told not to, which slows the compile.
set(CMAKE_C_FLAGS_INIT -g0)
set(CMAKE_CXX_FLAGS_INIT -g0)
