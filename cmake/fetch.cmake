# Sets `variable` to a folder in an unpacked sdist, which comes from the user's own package index. NAME.txt pins it
# by hash. If the environment has NAME_SOURCE_DIR, that is taken and nothing is downloaded.
function(fetch_source variable name folder)
  string(TOUPPER "${name}_SOURCE_DIR" setting)
  if(NOT "$ENV{${setting}}" STREQUAL "")
    file(TO_CMAKE_PATH "$ENV{${setting}}" given)
    set(${variable} "${given}" PARENT_SCOPE)
    return()
  endif()

  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(target "${PROJECT_BINARY_DIR}/${name}")
  if(NOT EXISTS "${target}/${folder}")
    execute_process(
      COMMAND "${CMAKE_COMMAND}" -E env --modify "PYTHONPATH=path_list_prepend:${here}/stand_ins"
              "${Python_EXECUTABLE}" -B -m pip download --no-deps --no-binary :all: --no-build-isolation
              --requirement "${here}/${name}.txt" --dest "${target}"
      RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "Could not download the source of ${name}. Set PIP_INDEX_URL to a package index that has "
                          "what cmake/${name}.txt names, or ${setting} to an unpacked copy.")
    endif()
    file(GLOB archive "${target}/*.tar.gz")
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${target}")
  endif()
  set(${variable} "${target}/${folder}" PARENT_SCOPE)
endfunction()
