"""The one figure of a locus: rows that share a genomic axis. It loads no JAX."""
