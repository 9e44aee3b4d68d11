"""The commands and server flags that AegisDB has, with its arguments, output and exit codes."""
