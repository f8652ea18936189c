# Defines hubsave::hubsave (static) and hubsave::shared, from hubsave_INCLUDE_DIR, hubsave_LIB_DIR
# and hubsave_BIN_DIR.
add_library(hubsave::hubsave STATIC IMPORTED GLOBAL)
add_library(hubsave::shared SHARED IMPORTED GLOBAL)

set(hubsave_STATIC "${hubsave_LIB_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}hubsave${CMAKE_STATIC_LIBRARY_SUFFIX}")
if(WIN32)
    set(hubsave_DLL "${hubsave_BIN_DIR}/hubsave.dll")
    set(hubsave_SHARED "${hubsave_LIB_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}hubsave.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
    set(hubsave_SYSTEM_LIBRARIES ntdll userenv ws2_32 dbghelp bcrypt ole32 shell32)
    set_target_properties(hubsave::shared PROPERTIES
        IMPORTED_LOCATION "${hubsave_DLL}" IMPORTED_IMPLIB "${hubsave_SHARED}")
else()
    set(hubsave_SHARED "${hubsave_LIB_DIR}/libhubsave${CMAKE_SHARED_LIBRARY_SUFFIX}")
    set(hubsave_SYSTEM_LIBRARIES pthread m ${CMAKE_DL_LIBS})
    set_target_properties(hubsave::shared PROPERTIES IMPORTED_LOCATION "${hubsave_SHARED}")
endif()
set(hubsave_LIBRARIES "${hubsave_STATIC}" "${hubsave_SHARED}")

set_target_properties(hubsave::hubsave PROPERTIES
    IMPORTED_LOCATION "${hubsave_STATIC}" INTERFACE_LINK_LIBRARIES "${hubsave_SYSTEM_LIBRARIES}")
set_target_properties(hubsave::hubsave hubsave::shared PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${hubsave_INCLUDE_DIR}")
