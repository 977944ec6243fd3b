"""Physics and control laws, as SymPy. Knows nothing of FMI, C or windows."""
