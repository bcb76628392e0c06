cmake_minimum_required(VERSION 4.4)
project(hello CXX)

if(DEFINED rondo_url)
  include(FetchContent)
  FetchContent_Declare(rondo GIT_REPOSITORY ${rondo_url} GIT_TAG main)
  FetchContent_MakeAvailable(rondo)
else()
  find_package(rondo ${rondo_version} EXACT REQUIRED)
endif()

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE rondo::rondo)
