# Sets ros_libraries, ros_includes and ros_definitions from the ROS 2 that has been sourced.
# ament's own package files would need Python and a C++ compiler, and differ among distributions.
string(REPLACE ":" ";" prefixes "$ENV{AMENT_PREFIX_PATH}")
if(prefixes AND NOT CMAKE_CROSSCOMPILING)
  # Kept, so that a later build in a shell without ROS does not lose the plugin.
  set(NZ_ROS_PREFIXES "${prefixes}" CACHE STRING "Where ROS 2 is installed")
endif()
if(NOT NZ_ROS_PREFIXES)
  message(STATUS "nzrossink is left out: to build it, source ROS 2's setup script first")
  return()
endif()

set(found "")
foreach(name rcl rcutils rosidl_runtime_c
        sensor_msgs__rosidl_generator_c sensor_msgs__rosidl_typesupport_c
        diagnostic_msgs__rosidl_typesupport_c rosgraph_msgs__rosidl_typesupport_c)
  find_library(NZ_ROS_LIBRARY_${name} ${name} PATHS ${NZ_ROS_PREFIXES} PATH_SUFFIXES lib
               NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  mark_as_advanced(NZ_ROS_LIBRARY_${name})
  if(NOT NZ_ROS_LIBRARY_${name})
    message(WARNING "nzrossink is left out: the ROS 2 in ${NZ_ROS_PREFIXES} has no lib${name}")
    return()
  endif()
  list(APPEND found ${NZ_ROS_LIBRARY_${name}})
endforeach()

# A package's headers are in include/NAME up to Galactic, and in include/NAME/NAME from Humble on.
foreach(prefix ${NZ_ROS_PREFIXES})
  file(GLOB packages RELATIVE ${prefix}/include ${prefix}/include/*)
  foreach(package ${packages})
    if(IS_DIRECTORY ${prefix}/include/${package}/${package})
      list(APPEND ros_includes ${prefix}/include/${package})
    endif()
  endforeach()
  if(packages)
    list(APPEND ros_includes ${prefix}/include)
  endif()
endforeach()

find_file(NZ_ROS_PUBLISHER_HEADER rcl/publisher.h PATHS ${ros_includes}
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
mark_as_advanced(NZ_ROS_PUBLISHER_HEADER)
if(NOT NZ_ROS_PUBLISHER_HEADER)
  message(WARNING "nzrossink is left out: the ROS 2 in ${NZ_ROS_PREFIXES} has no rcl/publisher.h")
  return()
endif()
file(STRINGS ${NZ_ROS_PUBLISHER_HEADER} awaits_acks REGEX "rcl_publisher_wait_for_all_acked")
if(awaits_acks) # from Humble on
  set(ros_definitions NZ_RCL_AWAITS_ACKS)
endif()
set(ros_libraries ${found})
message(STATUS "nzrossink is built with ${NZ_ROS_LIBRARY_rcl}")
