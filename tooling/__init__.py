"""The parts of build.py. All but `demo` need only the standard library, on Python 3.9 or newer."""
