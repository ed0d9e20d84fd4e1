"""Outside programs. Each runs in a child process, with a time limit."""
