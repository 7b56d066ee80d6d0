# Sets KOMPUTE to Kompute's unpacked source, which comes from the user's own package index, pinned by hash.
set(KOMPUTE "$ENV{KOMPUTE_SOURCE_DIR}")
if(NOT KOMPUTE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --no-deps --no-binary kp --no-build-isolation
            --requirement ${CMAKE_CURRENT_LIST_DIR}/kompute.txt --dest ${PROJECT_BINARY_DIR}
    RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Could not download Kompute's source (kp 0.9.0). Set PIP_INDEX_URL to a package "
                        "index that has it, or KOMPUTE_SOURCE_DIR to an unpacked copy.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${PROJECT_BINARY_DIR}/kp-0.9.0.tar.gz DESTINATION ${PROJECT_BINARY_DIR})
  set(KOMPUTE ${PROJECT_BINARY_DIR}/kp-0.9.0)
endif()
