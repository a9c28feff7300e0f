# find_package(throng) defines throng::throng (the static library) and throng::shared.

if(TARGET throng::throng)
  return()
endif()

get_filename_component(_throng_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(_throng_lib "${_throng_root}/lib")

add_library(throng::throng STATIC IMPORTED)
add_library(throng::shared SHARED IMPORTED)
set_target_properties(throng::throng throng::shared PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_throng_root}/include"
  INTERFACE_COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>")
set_target_properties(throng::throng PROPERTIES
  IMPORTED_LOCATION "${_throng_lib}/${CMAKE_STATIC_LIBRARY_PREFIX}throng_c${CMAKE_STATIC_LIBRARY_SUFFIX}"
  INTERFACE_LINK_LIBRARIES "@SYSTEM_LIBRARIES@")
set_target_properties(throng::shared PROPERTIES
  IMPORTED_LOCATION "${_throng_lib}/${CMAKE_SHARED_LIBRARY_PREFIX}throng_c${CMAKE_SHARED_LIBRARY_SUFFIX}"
  IMPORTED_IMPLIB "${_throng_lib}/throng_c.dll.lib"
  IMPORTED_NO_SONAME TRUE)

unset(_throng_root)
unset(_throng_lib)
