//! Writes each target's seeds to a folder of its name, below the one that is given.

#[path = "../tests/seeded/seeds.rs"]
mod seeds;

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let parent = PathBuf::from(env::args_os().nth(1).ok_or(io::Error::other("name a folder"))?);
    for (name, _) in setebos_fuzz::TARGETS {
        fs::create_dir_all(parent.join(name))?;
        for (number, seed) in seeds::of(name).iter().enumerate() {
            fs::write(parent.join(name).join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
