"""The sieve for machines with no C compiler. Its files mirror those of the native one."""
