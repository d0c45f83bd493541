"""A board at the other end of a serial port, from the line up to the backend."""
