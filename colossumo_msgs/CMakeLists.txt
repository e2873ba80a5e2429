cmake_minimum_required(VERSION 3.20)
project(colossumo_msgs)

# Every step passes through the generated code, and CMake's own default is no optimisation.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces})
if(CMAKE_UNITY_BUILD)  # The files of these two clash when they are compiled as one.
  set_target_properties(
    ${PROJECT_NAME}__rosidl_generator_c ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp
    PROPERTIES UNITY_BUILD OFF)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
