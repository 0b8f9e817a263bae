//! What can be done with a path.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use setebos_abi::{Errno, KernelResult};

use super::directory::Directory;
use super::mount::Found;
use super::regular::Regular;
use super::{Entry, Fd, File, FileKind, Files, GuestPath, Mount, OpenDevice, OpenFlags, Stat, names};
use crate::os;

enum Node {
    /// The root or `/dev`.
    Virtual(Vec<Entry>),
    Device(OpenDevice),
    Host(Arc<Mount>, Found),
}

fn key(name: &[u8]) -> String {
    String::from_utf8_lossy(&names::fold(name)).into_owned()
}

fn entries<'a>(names: impl Iterator<Item = &'a String>, kind: FileKind) -> impl Iterator<Item = Entry> {
    names.map(move |name| Entry { name: name.clone().into_bytes(), kind })
}

impl Files {
    /// Makes a folder appear as `/name`.
    pub fn mount(&self, name: &str, mount: Mount) -> KernelResult {
        match self.mounts.write().entry(key(name.as_bytes())) {
            std::collections::btree_map::Entry::Vacant(place) => drop(place.insert(Arc::new(mount))),
            std::collections::btree_map::Entry::Occupied(_) => return Err(Errno::EEXIST),
        }
        Ok(())
    }

    /// Takes `/name` away, unless one of its files is open.
    pub fn unmount(&self, name: &str) -> KernelResult {
        let (mut mounts, key) = (self.mounts.write(), key(name.as_bytes()));
        if Arc::strong_count(mounts.get(&key).ok_or(Errno::ENOENT)?) > 1 {
            return Err(Errno::EBUSY);
        }
        mounts.remove(&key);
        Ok(())
    }

    /// Makes a device appear as `/dev/name`.
    pub fn add_device(&self, name: &str, open: OpenDevice) {
        self.devices.write().insert(key(name.as_bytes()), open);
    }

    /// The absolute form of a path. A relative one starts from `/app0`, unless the title has changed that.
    pub fn absolute(&self, path: &[u8]) -> KernelResult<GuestPath> {
        self.current.read().join(path)
    }

    /// Changes where relative paths start.
    pub fn change_directory(&self, path: &[u8]) -> KernelResult {
        if !self.stat(path)?.is(FileKind::Directory) {
            return Err(Errno::ENOTDIR);
        }
        let path = self.absolute(path)?;
        *self.current.write() = path;
        Ok(())
    }

    fn node(&self, path: &GuestPath) -> KernelResult<Node> {
        let Some((first, rest)) = path.0.split_first() else {
            let (mounts, dev) = (self.mounts.read(), "dev".to_owned());
            return Ok(Node::Virtual(entries(mounts.keys().chain([&dev]), FileKind::Directory).collect()));
        };
        match (key(first).as_str(), rest) {
            ("dev", []) => Ok(Node::Virtual(entries(self.devices.read().keys(), FileKind::Device).collect())),
            ("dev", [name]) => self.devices.read().get(&key(name)).cloned().map(Node::Device).ok_or(Errno::ENOENT),
            (name, _) => {
                let mount = self.mounts.read().get(name).cloned().ok_or(Errno::ENOENT)?;
                mount.find(rest).map(|found| Node::Host(mount, found))
            }
        }
    }

    /// The host's file or folder that a path names.
    pub fn host_path(&self, path: &[u8]) -> KernelResult<PathBuf> {
        match self.node(&self.absolute(path)?)? {
            Node::Host(_, Found::Present(host)) => Ok(host),
            _ => Err(Errno::ENOENT),
        }
    }

    /// The facts about what a path names.
    pub fn stat(&self, path: &[u8]) -> KernelResult<Stat> {
        match self.node(&self.absolute(path)?)? {
            Node::Virtual(_) => Ok(Stat::of_kind(FileKind::Directory)),
            Node::Device(_) => Ok(Stat::of_kind(FileKind::Device)),
            Node::Host(mount, Found::Present(host)) => {
                Ok(Stat::of_host(os::describe_path(&host)?, mount.is_writable()))
            }
            Node::Host(_, Found::Absent(_)) => Err(Errno::ENOENT),
        }
    }

    /// What a folder holds, without `.` and `..`.
    pub fn list(&self, path: &[u8]) -> KernelResult<Vec<Entry>> {
        let path = self.absolute(path)?;
        match self.node(&path)? {
            Node::Virtual(entries) => Ok(entries),
            Node::Host(mount, Found::Present(host)) if host.is_dir() => mount.list(&path.0[1..]),
            Node::Host(_, Found::Absent(_)) => Err(Errno::ENOENT),
            _ => Err(Errno::ENOTDIR),
        }
    }

    /// Opens a path, and gives it the lowest free descriptor.
    pub fn open(&self, path: &[u8], flags: OpenFlags) -> KernelResult<Fd> {
        self.insert(self.open_file(path, flags)?, Fd(0))
    }

    /// Opens a path for the system's own use, with no descriptor.
    pub fn open_file(&self, path: &[u8], flags: OpenFlags) -> KernelResult<Arc<dyn File>> {
        if flags.contains(OpenFlags::WRITE_ONLY | OpenFlags::READ_WRITE) {
            return Err(Errno::EINVAL);
        }
        let changes = flags.writes() || flags.contains(OpenFlags::TRUNCATE);
        let (mount, host, create) = match self.node(&self.absolute(path)?)? {
            Node::Device(open) => return open(),
            Node::Host(_, Found::Absent(_)) if !flags.contains(OpenFlags::CREATE) => return Err(Errno::ENOENT),
            Node::Host(mount, Found::Absent(host)) => (mount, host, true),
            _ if flags.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE) => return Err(Errno::EEXIST),
            Node::Host(mount, Found::Present(host)) if host.is_file() => (mount, host, false),
            _ if changes => return Err(Errno::EISDIR),
            _ => return Ok(Arc::new(Directory::new(self.stat(path)?, self.list(path)?))),
        };
        if flags.contains(OpenFlags::DIRECTORY) || path.ends_with(b"/") {
            return Err(Errno::ENOTDIR);
        }
        if (changes || create) && !mount.is_writable() {
            return Err(Errno::EROFS);
        }
        let mut options = fs::OpenOptions::new();
        options.read(true).write(changes || create).truncate(flags.contains(OpenFlags::TRUNCATE));
        options.create(create).create_new(create && flags.contains(OpenFlags::EXCLUSIVE));
        Ok(Arc::new(Regular::new(mount.watch(options.open(host))?, flags, mount)))
    }

    /// Where a path leads, if it is inside a mount that can be written.
    fn changeable(&self, path: &[u8]) -> KernelResult<(Arc<Mount>, Found)> {
        let path = self.absolute(path)?;
        match self.node(&path)? {
            Node::Host(mount, _) if mount.is_writable() && path.0.len() == 1 => Err(Errno::EBUSY),
            Node::Host(mount, found) if mount.is_writable() => Ok((mount, found)),
            _ => Err(Errno::EROFS),
        }
    }

    fn existing(&self, path: &[u8]) -> KernelResult<(Arc<Mount>, PathBuf)> {
        self.stat(path)?;
        match self.changeable(path)? {
            (mount, Found::Present(host)) => Ok((mount, host)),
            (_, Found::Absent(_)) => Err(Errno::ENOENT),
        }
    }

    /// Makes a folder.
    pub fn make_directory(&self, path: &[u8]) -> KernelResult {
        if self.stat(path).is_ok() {
            return Err(Errno::EEXIST);
        }
        let (mount, Found::Absent(host) | Found::Present(host)) = self.changeable(path)?;
        Ok(mount.watch(fs::create_dir(host))?)
    }

    /// Removes an empty folder.
    pub fn remove_directory(&self, path: &[u8]) -> KernelResult {
        Ok(fs::remove_dir(self.existing(path)?.1)?)
    }

    /// Removes a file.
    pub fn unlink(&self, path: &[u8]) -> KernelResult {
        let (_, host) = self.existing(path)?;
        if host.is_dir() { Err(Errno::EPERM) } else { Ok(os::remove_file(&host)?) }
    }

    /// Renames a file or folder within its mount, replacing what had the new name.
    pub fn rename(&self, from: &[u8], to: &[u8]) -> KernelResult {
        let (mount, source) = self.existing(from)?;
        let (other, target) = self.changeable(to)?;
        if !Arc::ptr_eq(&mount, &other) {
            return Err(Errno::EXDEV);
        }
        let target = match target {
            // Only the letter case changes.
            Found::Present(same) if same == source => same.with_file_name(names::encode(self.absolute(to)?.name())),
            Found::Present(target) | Found::Absent(target) => target,
        };
        Ok(mount.watch(fs::rename(source, target))?)
    }

    /// Sets when a file was last read and last written.
    pub fn set_times(&self, path: &[u8], times: fs::FileTimes) -> KernelResult {
        let (_, host) = self.existing(path)?;
        Ok(os::set_times(&host, times)?)
    }
}
