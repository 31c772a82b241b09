// Times the system calls that a program makes on files, also from stdio and Fortran's runtime.
#pragma once

#include "recorder/core/redirect.h"

namespace parallax::recorder {

void add_file_hooks(Redirections& redirections);

}  // namespace parallax::recorder
