parallax_layer(import USES store foreign LINKS PkgConfig::isal)
