/* Doom includes this whenever it has sound, and uses nothing from it. */
