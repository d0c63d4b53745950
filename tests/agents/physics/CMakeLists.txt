if(TARGET hako-plant)
  hakofleet_test(physics_test LABEL physics SOURCES physics_test.cpp
                 LIBRARIES hakofleet_plant hakofleet_control hakofleet_process fmt::fmt DEPENDS hako-fleet)
endif()
