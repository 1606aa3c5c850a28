#include "engine/io/matrices.h"
