"""The C and C++ that `hostcam sketch` writes, as real files in c/, and its generator."""
