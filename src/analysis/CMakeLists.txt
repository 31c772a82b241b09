parallax_layer(analysis USES store)
