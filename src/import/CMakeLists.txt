parallax_layer(import USES store foreign LINKS PkgConfig::isal)
# These run once for every number of a trace.
set_source_files_properties(paraver/record_parser.cpp paraver/records.cpp paraver/timeline.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
