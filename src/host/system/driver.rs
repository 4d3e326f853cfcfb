//! Reaches a driver: a child process, or a TCP peer. tspec listens on nothing.

use std::io;
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::time::Duration;

use super::process::Process;
use crate::host::{Endpoint, Link};

pub(super) fn connect(endpoint: &Endpoint, timeout: Duration) -> io::Result<Link> {
    match endpoint {
        Endpoint::Command(words) => {
            let (process, output, input) = Process::start(words)?;
            Ok(Link { reader: Box::new(output), writer: Box::new(input), guard: Box::new(process) })
        }
        Endpoint::Address(address) => {
            let mut attempts = address
                .to_socket_addrs()?
                .map(|address| TcpStream::connect_timeout(&address, timeout));
            let first = attempts.next().unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()));
            let socket = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))?;
            socket.set_nodelay(true)?;
            Ok(Link {
                reader: Box::new(socket.try_clone()?),
                writer: Box::new(socket.try_clone()?),
                guard: Box::new(HangUp(socket)),
            })
        }
    }
}

struct HangUp(TcpStream);

impl Drop for HangUp {
    fn drop(&mut self) {
        _ = self.0.shutdown(Shutdown::Both);
    }
}
