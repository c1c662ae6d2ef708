// A shared library that leaks a context when it is loaded.
#include "../cases/run/case.h"

__attribute__((constructor)) static void load(void) { start(2, (char *[]){"library", "good"}); }
