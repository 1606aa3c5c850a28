#include "tests/simt/cub.h"
