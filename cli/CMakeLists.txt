# Each suites/SUITE/PART.json becomes one initialiser of sweep/suites.cpp's table.
file(GLOB suite_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/suites suites/*/*.json)
set(suite_table "")
foreach(file IN LISTS suite_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS suites/${file})
  file(READ suites/${file} text)
  cmake_path(REMOVE_EXTENSION file)
  string(APPEND suite_table "{\"${file}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT suite_table.inc CONTENT "@suite_table@" @ONLY)

# All but main and the benchmarks, so that tests can bring benchmarks of their own.
file(GLOB sources CONFIGURE_DEPENDS
  commands/*.cpp io/*.cpp kit/*.cpp measure/*.cpp measure/*.cu report/*.cpp results/*.cpp sweep/*.cpp)
add_library(gpuprim_cli_parts STATIC ${sources})
target_include_directories(gpuprim_cli_parts PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gpuprim_cli_parts
  PUBLIC gpuprim gpuprim_device_headers CUDA::cudart_static
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# None of this is timed, and the two header-only libraries take far longer to compile at -O3.
target_compile_options(gpuprim_cli_parts PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)

file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*.cpp benchmarks/*.cu)
add_library(gpuprim_cli_benchmarks STATIC)
gpuprim_target_sources(gpuprim_cli_benchmarks ${benchmarks})
target_link_libraries(gpuprim_cli_benchmarks PUBLIC gpuprim_cli_parts)

# Nothing refers to a benchmark, which registers itself, so the linker must be told to keep it.
add_executable(gpuprim_cli main.cpp)
target_link_libraries(gpuprim_cli PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,gpuprim_cli_benchmarks>)
set_target_properties(gpuprim_cli PROPERTIES OUTPUT_NAME gpuprim)

file(GLOB peers CONFIGURE_DEPENDS peers/*.cpp peers/*.cu)
add_library(gpuprim_peers MODULE)
if(TARGET CUDA::cublas AND TARGET CUDA::cublasLt)
  target_link_libraries(gpuprim_peers PRIVATE CUDA::cublas CUDA::cublasLt)
else()
  message(NOTICE "cuBLAS is missing, so GEMM benchmarks will have no peer.")
  list(FILTER peers EXCLUDE REGEX "/cublas[^/]*$")
endif()
gpuprim_target_sources(gpuprim_peers ${peers})
target_include_directories(gpuprim_peers PRIVATE .)
target_link_libraries(gpuprim_peers PRIVATE gpuprim gpuprim_device_headers CUDA::cudart_static)
target_link_options(gpuprim_peers PRIVATE LINKER:-z,defs)

install(TARGETS gpuprim_cli)
install(TARGETS gpuprim_peers LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
