//! The system libraries for the network, on a console that has no link and is signed out.
//!
//! Sockets work between the title's own threads. They are objects of this process, and no socket of the host is ever
//! opened, so no traffic can leave it.

mod absent;
mod http;
mod ids;
mod loopback;
mod net;
mod net_ctl;
mod np;
mod sockets;
mod uri;
