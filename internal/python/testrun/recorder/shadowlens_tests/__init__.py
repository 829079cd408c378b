"""The recorder that shadowlens injects into a project's test runner. It needs Python 3.9 and nothing else."""
