"""ChIP-seq tracks, as `hicarn` and `predtad` both name, read and check them."""
