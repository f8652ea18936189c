# A game's own project. CI copies it and the examples out of the checkout, and builds it there.
cmake_minimum_required(VERSION 3.20)
project(engine LANGUAGES C CXX)

if(CHECKOUT)
    add_subdirectory("${CHECKOUT}/crates/c" hubsave)
else()
    find_package(hubsave 0.1 REQUIRED)
endif()

add_executable(hub hub.c)
target_link_libraries(hub PRIVATE hubsave::hubsave)

add_executable(composer composer.cpp)
target_compile_features(composer PRIVATE cxx_std_17)
target_compile_options(composer PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(composer PRIVATE hubsave::shared)
