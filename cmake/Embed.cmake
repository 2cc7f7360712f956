# gpuscope_embed(TARGET NAME FILE) defines `std::string_view gpuscope::embedded::NAME()`, the file's bytes.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(WRITE "${OUTPUT}" "#include <string_view>
namespace gpuscope::embedded {
std::string_view ${NAME}() {
  static constexpr char bytes[] = \"${bytes}\";
  return {bytes, sizeof bytes - 1};
}
}
")
  return()
endif()

function(gpuscope_embed target name file)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${file}" "-DOUTPUT=${output}" "-DNAME=${name}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${file}" "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  set_source_files_properties("${output}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()
