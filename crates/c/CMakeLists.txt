# Builds libhubsave with cargo, and installs it with its headers, a CMake package and a pkg-config
# file. An engine can also add this folder with add_subdirectory or FetchContent.
cmake_minimum_required(VERSION 3.20)
find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
execute_process(COMMAND "${CARGO}" pkgid WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                OUTPUT_VARIABLE package_id COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "[#@]([0-9]+\\.[0-9]+\\.[0-9]+)" version "${package_id}")
project(hubsave VERSION ${CMAKE_MATCH_1} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(HUBSAVE_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(HUBSAVE_RUST_TARGET "" CACHE STRING "The Rust target to cross-compile for")
set(HUBSAVE_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

string(REGEX REPLACE "^dev$" debug profile_dir "${HUBSAVE_PROFILE}")
set(hubsave_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/include")
set(hubsave_LIB_DIR "${HUBSAVE_TARGET_DIR}/${HUBSAVE_RUST_TARGET}/${profile_dir}")
cmake_path(NORMAL_PATH hubsave_LIB_DIR)
set(hubsave_BIN_DIR "${hubsave_LIB_DIR}")
include(cmake/hubsaveTargets.cmake)

if(HUBSAVE_RUST_TARGET)
    set(cross --target "${HUBSAVE_RUST_TARGET}")
endif()
add_custom_target(hubsave_cargo ALL
    COMMAND "${CARGO}" build --profile "${HUBSAVE_PROFILE}" --target-dir "${HUBSAVE_TARGET_DIR}" ${cross}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    BYPRODUCTS ${hubsave_LIBRARIES} ${hubsave_DLL}
    USES_TERMINAL VERBATIM)
add_dependencies(hubsave::hubsave hubsave_cargo)
add_dependencies(hubsave::shared hubsave_cargo)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/hubsave")
configure_package_config_file(cmake/hubsaveConfig.cmake.in hubsaveConfig.cmake
    INSTALL_DESTINATION "${package_dir}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(hubsaveConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# Relative to the file itself, so that the installed folder can be moved.
file(RELATIVE_PATH pc_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM hubsave_SYSTEM_LIBRARIES PREPEND -l OUTPUT_VARIABLE pc_private)
list(JOIN pc_private " " pc_private)
configure_file(cmake/hubsave.pc.in hubsave.pc @ONLY)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ${hubsave_LIBRARIES} TYPE LIB)
install(PROGRAMS ${hubsave_DLL} TYPE BIN)
install(FILES cmake/hubsaveTargets.cmake "${CMAKE_CURRENT_BINARY_DIR}/hubsaveConfig.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/hubsaveConfigVersion.cmake"
        DESTINATION "${package_dir}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/hubsave.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
