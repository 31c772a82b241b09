// Serves a session on loopback, to those who know its address.
#pragma once

#include "server/session.h"

namespace parallax::server {

/// Calls `ready(port, url)` once it listens, and serves until the process ends. Port 0 takes any
/// free one. The URL holds a random token, without which nothing is answered.
void serve(const Session& session, std::uint16_t port,
           const std::function<void(int, const std::string&)>& ready);

}  // namespace parallax::server
