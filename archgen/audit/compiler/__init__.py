"""The compiler's side: the commands that build a project, and what nvcc says of a file."""
