/* The collector includes this on FreeBSD, for a mode that the port does not use. */
