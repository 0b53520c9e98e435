# The installers' llama.cpp: the lean build, with the licence that must travel with it.

include("${CMAKE_CURRENT_LIST_DIR}/lean-llama.cmake")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION llama_cpp/lib RENAME llama.cpp-LICENSE)
