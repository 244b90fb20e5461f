"""Live buses and sockets: opening them to listen only, and stamping what arrives."""
