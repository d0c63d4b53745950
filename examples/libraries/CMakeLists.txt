# A project of its own, which links Hakofleet's libraries: the installed ones, or those of a git repository.
cmake_minimum_required(VERSION 3.25)
project(UsesHakofleet LANGUAGES CXX)

if(HAKOFLEET_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Hakofleet GIT_REPOSITORY ${HAKOFLEET_GIT_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Hakofleet)
else()
  find_package(Hakofleet 0.1 REQUIRED)
endif()

add_executable(use_hako use_hako.cpp)
target_link_libraries(use_hako PRIVATE hako::hako)

add_executable(use_ktpg use_ktpg.cpp)
target_link_libraries(use_ktpg PRIVATE ktpg::ktpg ktpg::readers)
