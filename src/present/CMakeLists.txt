parallax_layer(present USES analysis launch LINKS nlohmann_json::nlohmann_json)
