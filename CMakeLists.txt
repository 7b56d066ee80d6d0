cmake_minimum_required(VERSION 3.26)
project(vkvision LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_path(VULKAN_HEADERS vulkan/vulkan.hpp HINTS ENV VULKAN_SDK PATH_SUFFIXES include Include)
if(NOT VULKAN_HEADERS)
  message(FATAL_ERROR "Vulkan's headers are missing. Install libvulkan-dev, or set VULKAN_SDK.")
endif()
include(cmake/fetch.cmake)
include(cmake/glslang.cmake)
fetch_source(KOMPUTE kompute kp-0.9.0)

file(GLOB SOURCES CONFIGURE_DEPENDS vkvision/native/*.cpp)
nanobind_add_module(_native STABLE_ABI NOMINSIZE ${SOURCES} ${KOMPUTE}/src/Sequence.cpp)
target_include_directories(_native SYSTEM PRIVATE
  cmake/stand_ins ${VULKAN_HEADERS} ${KOMPUTE}/src/include ${KOMPUTE}/src/include/kompute)
target_compile_definitions(_native PRIVATE
  VULKAN_HPP_DISPATCH_LOADER_DYNAMIC=1 NOMINMAX
  KOMPUTE_OPT_LOG_LEVEL_DISABLED=1 KOMPUTE_DISABLE_VK_DEBUG_LAYERS=1)
# vulkan.hpp reads its structures as those of the C API.
target_compile_options(_native PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-fno-strict-aliasing>)
# Taps must have the same bits on every machine, so no product is fused with a sum. Without traps, loops vectorise.
target_compile_options(_native PRIVATE "$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-ffp-contract=off;-fno-trapping-math>")
target_compile_options(_native PRIVATE "$<$<CXX_COMPILER_ID:MSVC>:/utf-8;/bigobj>")
target_precompile_headers(_native PRIVATE <vulkan/vulkan.hpp> <nanobind/nanobind.h>)
# Kompute drops Vulkan's results, which compilers warn about; sequence.cpp checks them for it.
set_source_files_properties(${KOMPUTE}/src/Sequence.cpp PROPERTIES COMPILE_OPTIONS -w SKIP_PRECOMPILE_HEADERS ON)
# The Vulkan loader is opened at run time, so that the module can say when it is missing.
target_link_libraries(_native PRIVATE glslang ${CMAKE_DL_LIBS} Threads::Threads)
if(MINGW)
  target_link_options(_native PRIVATE -static)  # Windows has none of GCC's libraries
  set_target_properties(_native PROPERTIES SUFFIX .pyd)  # which the Python of a cross build does not know
endif()

install(TARGETS _native DESTINATION vkvision/native)
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY shaders DESTINATION vkvision)
endif()
install(FILES ${KOMPUTE}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses/kompute)
