parallax_layer(export USES store foreign)
