# What the reader and the writer of another tool's format must agree on.
parallax_layer(foreign USES store LINKS PkgConfig::otf2)
