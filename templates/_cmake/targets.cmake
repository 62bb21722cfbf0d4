# ---- Applying lists ----

function(_archgen_compiler_flags out)
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
    archgen_flags(flags ${ARGN} FORMAT clang)
  else()
    archgen_flags(flags ${ARGN} FORMAT nvcc)
  endif()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

function(_archgen_defer directory command argument)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [==[${directory}]==] CALL ${command} [==[${argument}]==])")
endfunction()

# Sets the architectures of a target, or of some of its sources. The other sources keep the
# target's list. An empty result is an error; with OPTIONAL, the sources are left out instead.
function(archgen_set_architectures target)
  cmake_parse_arguments(PARSE_ARGV 1 own "OPTIONAL;DROP_UNSUPPORTED" "CUDA;DEFINE"
    "SOURCES;ARCHITECTURES;SUPPORTED;NEEDS")
  if("SOURCES" IN_LIST own_KEYWORDS_MISSING_VALUES OR (own_OPTIONAL AND NOT own_SOURCES))
    message(FATAL_ERROR "archgen: name at least one file after SOURCES")
  endif()
  set(arguments ${own_UNPARSED_ARGUMENTS})
  foreach(keyword IN ITEMS ARCHITECTURES SUPPORTED NEEDS CUDA)
    if(DEFINED own_${keyword} OR keyword IN_LIST own_KEYWORDS_MISSING_VALUES)
      list(APPEND arguments ${keyword} ${own_${keyword}})
    endif()
  endforeach()
  if(own_DROP_UNSUPPORTED)
    list(APPEND arguments DROP_UNSUPPORTED)
  endif()
  # WITH AMD
  _archgen_is_for_amd(is_amd "${own_ARCHITECTURES}" "${own_CUDA}")
  if(is_amd)
    set(language HIP)
    archgen_flags(flags ${arguments})
  else()
    set(language CUDA)
    _archgen_compiler_flags(flags ${arguments})
  endif()
  get_property(earlier TARGET ${target} PROPERTY ARCHGEN_LANGUAGE)
  if(earlier AND NOT earlier STREQUAL language)
    message(FATAL_ERROR "archgen: ${target} is given both vendors' architectures; move one "
      "vendor's sources to a target of their own")
  endif()
  set_property(TARGET ${target} PROPERTY ARCHGEN_LANGUAGE ${language})
  # WITHOUT
  _archgen_compiler_flags(flags ${arguments})
  # END
  if(flags STREQUAL "" AND NOT own_OPTIONAL)
    message(FATAL_ERROR "archgen: no architecture is left for ${target} ${own_SOURCES}; "
      "widen the list, or mark the SOURCES as OPTIONAL")
  elseif(flags STREQUAL "")
    message(NOTICE "archgen: no architecture is left for ${own_SOURCES}; not building it")
  endif()

  if(DEFINED own_DEFINE OR "DEFINE" IN_LIST own_KEYWORDS_MISSING_VALUES)
    if(NOT "${own_DEFINE}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
      message(FATAL_ERROR "archgen: DEFINE needs a macro's name, not \"${own_DEFINE}\"")
    endif()
    set(is_built 1)
    if(flags STREQUAL "")
      set(is_built 0)
    endif()
    target_compile_definitions(${target} PRIVATE ${own_DEFINE}=${is_built})
    set(${own_DEFINE} ${is_built} PARENT_SCOPE)
  endif()

  foreach(source IN LISTS own_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set_property(TARGET ${target} APPEND PROPERTY ARCHGEN_SOURCES "${source}")
    set_property(TARGET ${target} PROPERTY "ARCHGEN_FLAGS ${source}" "${flags}")
  endforeach()
  if(NOT own_SOURCES)
    set_property(TARGET ${target} PROPERTY ARCHGEN_FLAGS "${flags}")
  endif()

  # A source's flags add to its target's, so nothing is applied until every call is in.
  get_property(is_deferred TARGET ${target} PROPERTY ARCHGEN_DEFERRED)
  # WITH AMD
  if(NOT is_deferred AND is_amd)
    set_property(TARGET ${target} PROPERTY ARCHGEN_DEFERRED TRUE)
    _archgen_defer("${CMAKE_SOURCE_DIR}" _archgen_apply_to_hip ${target})
  elseif(NOT is_deferred)
  # WITHOUT
  if(NOT is_deferred)
  # END
    set_property(TARGET ${target} PROPERTY ARCHGEN_DEFERRED TRUE)
    set_property(TARGET ${target} PROPERTY ARCHGEN_COMPILER
      "${CMAKE_CUDA_COMPILER_ID};${CMAKE_CUDA_COMPILER_TOOLKIT_VERSION}")
    # Without the caller's CMP0105, CMake keeps link options from the device link.
    # PARENT_SCOPE is how CMake's own modules ask for their caller's policy.
    cmake_policy(GET CMP0105 policy PARENT_SCOPE)
    if(NOT policy STREQUAL "NEW")
      set_property(TARGET ${target} PROPERTY ARCHGEN_OLD_POLICY TRUE)
    endif()
    _archgen_watch_directory(${target})
    _archgen_defer("${CMAKE_SOURCE_DIR}" _archgen_apply ${target})
  endif()
endfunction()

function(_archgen_apply target)
  # CUDA may be enabled in a subdirectory only.
  get_property(compiler TARGET ${target} PROPERTY ARCHGEN_COMPILER)
  list(POP_FRONT compiler CMAKE_CUDA_COMPILER_ID CMAKE_CUDA_COMPILER_TOOLKIT_VERSION)
  get_property(own_sources TARGET ${target} PROPERTY ARCHGEN_SOURCES)
  get_property(flags TARGET ${target} PROPERTY ARCHGEN_FLAGS)
  get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  if(options MATCHES "-gencode|--generate-code|-arch[= ;]")
    message(WARNING "archgen: the compile options of ${target} name architectures too, so every "
      "source is also built for those; move them to ARCHITECTURES")
  endif()

  _archgen_has_device_link(has_device_link ${target})
  if(has_device_link AND NOT own_sources)
    _archgen_apply_as_property(${target} "${flags}")
    return()
  elseif(own_sources)
    _archgen_apply_to_sources(flags ${target} "${own_sources}")
  else()
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS
      "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  endif()
  set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES OFF)
  _archgen_add_to_device_link(${target} "${flags}")
endfunction()

# Sets `out` to the flags that the target's sources would get without archgen.
function(_archgen_inherited_flags out target)
  get_property(directory TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(flags DIRECTORY "${directory}" PROPERTY ARCHGEN_TAKEN_FLAGS)
  get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  if(architectures)  # neither empty nor OFF
    _archgen_compiler_flags(from_property ARCHITECTURES ${architectures})
    list(APPEND flags ${from_property})
  endif()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# Gives each CUDA source its flags, and sets `out` to all of them.
function(_archgen_apply_to_sources out target own_sources)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  get_property(directory TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(target_flags TARGET ${target} PROPERTY ARCHGEN_FLAGS)
  # WITH AMD
  get_property(own_language TARGET ${target} PROPERTY ARCHGEN_LANGUAGE)
  # END
  set(unseen "${own_sources}")
  set(all_flags "")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\$<" AND NOT source MATCHES "^\\$<TARGET_OBJECTS:")
      message(FATAL_ERROR "archgen: ${target} has a source in a generator expression, whose "
        "architectures cannot be set file by file; move it to a target of its own")
    endif()
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${directory}" NORMALIZE OUTPUT_VARIABLE path)
    get_property(language SOURCE "${path}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE)
    if(path IN_LIST own_sources)
      get_property(flags TARGET ${target} PROPERTY "ARCHGEN_FLAGS ${path}")
      list(REMOVE_ITEM unseen "${path}")
      if(NOT flags)
        list(REMOVE_ITEM sources "${source}")
      endif()
    # WITH AMD
    elseif(language STREQUAL own_language)
      if(NOT target_flags AND language STREQUAL "CUDA")
    # WITHOUT
    elseif(language STREQUAL "CUDA")
      if(NOT target_flags)
    # END
        _archgen_inherited_flags(target_flags ${target})
      endif()
      set(flags "${target_flags}")
    else()
      continue()
    endif()
    list(APPEND all_flags ${flags})
    _archgen_with_lto(flags ${target} "${flags}")
    # Source properties are shared by every target of a directory.
    set_property(SOURCE "${path}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
      "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:${flags}>")
  endforeach()
  if(unseen)
    message(FATAL_ERROR "archgen: ${unseen} is not among the sources of ${target}; add it there")
  endif()
  set_property(TARGET ${target} PROPERTY SOURCES "${sources}")
  list(REMOVE_DUPLICATES all_flags)
  set(${out} "${all_flags}" PARENT_SCOPE)
endfunction()
