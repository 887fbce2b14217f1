"""Programming problems, and the programs in an answer to one."""
