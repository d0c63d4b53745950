find_package(nlohmann_json REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

# A target of its own, so that a program that builds its plans in memory links no parser.
add_library(ktpg_readers
  src/arrows.cpp
  src/format.cpp
  src/grid.cpp
  src/json.cpp
  src/json_plan.cpp
  src/lacam.cpp
  src/lif.cpp
  src/movingai.cpp
  src/names.cpp
  src/path.cpp
  src/read.cpp
  src/text.cpp
  src/trace.cpp
  src/write.cpp
  src/yaml_schedule.cpp
)
add_library(ktpg::readers ALIAS ktpg_readers)
set_target_properties(ktpg_readers PROPERTIES EXPORT_NAME readers)
hakofleet_target(ktpg_readers)
target_include_directories(ktpg_readers
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ktpg_readers PUBLIC ktpg::ktpg PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${YAML_LIBRARY})
