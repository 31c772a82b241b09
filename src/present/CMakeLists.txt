parallax_layer(present USES analysis LINKS nlohmann_json::nlohmann_json)
