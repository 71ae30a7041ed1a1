/* Counts, fails and keeps track of what our own code takes from the system: memory, threads, and
 * the streams, listings and locales that libc allocates for it. The linker sends those calls here:
 * see cmake/Tests.cmake. What other libraries allocate for themselves is not seen. */
#ifndef OSW_TESTS_ALLOCATION_LEDGER_H
#define OSW_TESTS_ALLOCATION_LEDGER_H

#include <stdbool.h>

/* `refuses` is asked before each allocation, by one thread at a time. They count from 1. */
void ledger_open(bool (*refuses)(int number));

/* Returns how many allocations there were. `leaked` gets the name of a call whose result is still
 * held, or NULL. */
int ledger_close(const char **leaked);

/* Counts an allocation that somebody else keeps track of. */
bool ledger_refuses(void);

#endif
