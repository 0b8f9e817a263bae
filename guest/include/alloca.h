/* alloca is in stdlib.h. */
#pragma once

#include <stdlib.h>
