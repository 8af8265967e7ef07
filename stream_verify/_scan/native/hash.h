/* The hash of every hash table here. Its key is random, so the sender cannot choose values that collide. */
#pragma once

#include "buffer.h"

INTERNAL extern uint64_t hash_key[2]; /* set when the module is loaded */

INTERNAL uint32_t keyed_hash(const Byte *text, size_t length);
