parallax_layer(import USES store foreign)
