//! A host on which the address space cannot be made.

use std::io;
use std::ops::Range;

use setebos_abi::GuestAddr;

use super::Rights;
use crate::BackingAddr;

pub enum Host {}

impl Host {
    pub const DELIVERS_FAULTS_ON_THE_STACK: bool = false;

    pub fn new() -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "titles run only on x86-64, under Linux or Windows"))
    }

    pub fn kept(&self) -> &[Range<GuestAddr>] {
        match *self {}
    }

    pub fn mirror(&self) -> *mut u8 {
        match *self {}
    }

    pub fn map(&self, _: &Range<GuestAddr>, _: BackingAddr, _: Rights) -> io::Result<()> {
        match *self {}
    }

    pub fn unmap(&self, _: &Range<GuestAddr>) -> io::Result<()> {
        match *self {}
    }

    pub fn protect(&self, _: &Range<GuestAddr>, _: Rights) -> io::Result<()> {
        match *self {}
    }

    pub fn guard_stack(&self, range: &Range<GuestAddr>) -> io::Result<()> {
        self.protect(range, Rights::default())
    }

    pub fn write(&self, _: BackingAddr, _: &[u8]) -> io::Result<()> {
        match *self {}
    }

    pub fn discard(&self, _: &Range<BackingAddr>) {
        match *self {}
    }
}
