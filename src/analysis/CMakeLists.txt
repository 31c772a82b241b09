parallax_layer(analysis USES store LINKS Boost::headers)
