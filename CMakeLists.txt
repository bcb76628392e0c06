# Only offers and installs the headers. Rondo's tests, examples and benchmarks are built with Bazel.
cmake_minimum_required(VERSION 4.4)

file(STRINGS include/rondo/base/version.hpp version REGEX "^#define RONDO_VERSION_")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version "." version)
project(rondo VERSION ${version} DESCRIPTION "The Node.js event loop as a header-only C++20 library" LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(oldest_boost 1.74)
find_package(Boost ${oldest_boost} REQUIRED)
find_package(Threads REQUIRED)

add_library(rondo INTERFACE)
add_library(rondo::rondo ALIAS rondo)
target_compile_features(rondo INTERFACE cxx_std_20)
target_include_directories(rondo INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(rondo INTERFACE Boost::headers Threads::Threads "$<$<PLATFORM_ID:Windows>:ws2_32;ntdll>")

option(RONDO_INSTALL "Install Rondo's headers and package files" ${PROJECT_IS_TOP_LEVEL})
if(RONDO_INSTALL)
  set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/rondo)
  # Relative, so that `cmake --install --prefix` and moving the result both work.
  file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  if(WIN32)
    set(system_libraries " -lws2_32 -lntdll")
  endif()
  configure_file(cmake/rondo.pc.in rondo.pc @ONLY)
  configure_file(cmake/rondo-config.cmake.in rondo-config.cmake @ONLY)
  write_basic_package_version_file(rondo-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

  install(DIRECTORY include/rondo TYPE INCLUDE)
  install(TARGETS rondo EXPORT rondo-targets)
  install(EXPORT rondo-targets NAMESPACE rondo:: DESTINATION ${package_folder})
  install(FILES ${PROJECT_BINARY_DIR}/rondo-config.cmake ${PROJECT_BINARY_DIR}/rondo-config-version.cmake
          DESTINATION ${package_folder})
  install(FILES ${PROJECT_BINARY_DIR}/rondo.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
endif()
