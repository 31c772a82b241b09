// The bundled page of web/, which the build embeds.
#pragma once

#include <string>

namespace parallax::server {

std::string_view page_script();

/// The document that asks a server for its script and its data.
std::string served_page();
/// The document that holds both. `data` is JSON.
std::string standalone_page(std::string_view data);

}  // namespace parallax::server
