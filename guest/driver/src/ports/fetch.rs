//! Gets pinned sources through the registries that Cargo, pip and apt are set to use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::cache;
use crate::tool;

/// A folder for one package, and a lock that keeps other builds out of it.
fn claim(name: &str, version: &str) -> Result<(PathBuf, fs::File)> {
    let folder = cache().join("sources").join(format!("{name}-{version}"));
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let lock = fs::File::create(folder.join(".lock"))?;
    lock.lock()?;
    Ok((folder, lock))
}

/// Returns the folder of a crate's sources. Nothing in it is built or run.
pub fn rust_crate(name: &str, version: &str) -> Result<PathBuf> {
    let (folder, _lock) = claim(name, version)?;
    let manifest = folder.join("Cargo.toml");
    let package = "[workspace]\n[package]\nname = 'fetch'\nedition = '2024'\n[lib]\npath = 'none.rs'";
    fs::write(&manifest, format!("{package}\n[dependencies]\n{name} = '={version}'\n"))?;
    let metadata =
        tool::run(tool::cargo().args(["metadata", "--quiet", "--format-version=1", "--manifest-path"]).arg(manifest))
            .with_context(|| format!("cannot fetch the crate {name}"))?;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let sources = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    sources.map(PathBuf::from).with_context(|| format!("Cargo does not say where {name} is"))
}

/// Unpacks one folder of a Python source package, and returns it. Nothing in it is run.
pub fn python_source(name: &str, version: &str, sha256: &str, part: &str) -> Result<PathBuf> {
    let (folder, _lock) = claim(name, version)?;
    let (member, done) = (format!("{name}-{version}/{part}"), folder.join(".unpacked"));
    if fs::read_to_string(&done).ok().as_ref() != Some(&member) {
        let file = format!("{name}-{version}.tar.gz");
        fs::write(folder.join(&file), python_file(name, &file, sha256)?)?;
        tool::run(Command::new("tar").current_dir(&folder).args(["-xzf", &file, &member]))?;
        fs::write(done, &member)?;
    }
    Ok(folder.join(member))
}

/// Unpacks the files of a Python wheel that match some patterns, and returns their folder. Nothing in it is run.
pub fn python_wheel(file: &str, sha256: &str, patterns: &[String]) -> Result<PathBuf> {
    let [name, version, ..] = file.split('-').collect::<Vec<_>>()[..] else { bail!("{file} is not a wheel's name") };
    let (folder, _lock) = claim(name, version)?;
    let done = folder.join(".unpacked");
    if fs::read_to_string(&done).ok() != Some(patterns.concat()) {
        fs::write(folder.join(file), python_file(name, file, sha256)?)?;
        tool::run(Command::new("unzip").current_dir(&folder).args(["-q", "-o", file]).args(patterns))?;
        fs::remove_file(folder.join(file))?;
        fs::write(done, patterns.concat())?;
    }
    Ok(folder)
}

fn python_file(name: &str, file: &str, sha256: &str) -> Result<Vec<u8>> {
    let page = format!("{}/{name}/", python_index().trim().trim_end_matches('/'));
    let listing = String::from_utf8_lossy(&download(&page)?).into_owned();
    let url = link(&page, &listing, file).with_context(|| format!("pip's index does not list {file}"))?;
    checked(file, download(&url)?, sha256)
}

/// Unpacks the upstream archive of a Debian 12 source package, and returns its folder. Nothing in it is run.
pub fn debian_source(name: &str, version: &str, sha256: &str) -> Result<PathBuf> {
    let (folder, _lock) = claim(name, version)?;
    let (unpacked, done) = (folder.join("unpacked"), folder.join(".unpacked"));
    if !done.exists() {
        let file = format!("{name}_{version}.orig.tar.gz");
        let shelf = &name[..if name.starts_with("lib") { 4 } else { 1 }];
        let archive = download(&format!("{}/pool/main/{shelf}/{name}/{file}", debian_mirror()?))?;
        fs::write(folder.join(&file), checked(&file, archive, sha256)?)?;
        fs::create_dir_all(&unpacked)?;
        tool::run(
            Command::new("tar").current_dir(&unpacked).args(["--strip-components=1", "-xzf"]).arg(folder.join(file)),
        )?;
        fs::write(done, "")?;
    }
    Ok(unpacked)
}

fn debian_mirror() -> Result<String> {
    let query = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
    let mirrors = String::from_utf8(tool::run(Command::new("apt-get").args(query))?)?;
    let mirror = mirrors.lines().next().context("apt knows no Debian mirror: run `apt-get update`")?;
    Ok(mirror.trim_end_matches('/').to_owned())
}

fn checked(file: &str, bytes: Vec<u8>, sha256: &str) -> Result<Vec<u8>> {
    let found: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    ensure!(found == sha256, "{file} has the SHA-256 {found}, not {sha256}");
    Ok(bytes)
}

fn python_index() -> String {
    let configured = || {
        let setting = tool::run(Command::new("python3").args(["-m", "pip", "config", "get", "global.index-url"]));
        String::from_utf8(setting.ok()?).ok()
    };
    env::var("PIP_INDEX_URL").ok().or_else(configured).unwrap_or_else(|| "https://pypi.org/simple".into())
}

fn download(url: &str) -> Result<Vec<u8>> {
    tool::run(Command::new("curl").args([
        "--fail",
        "--silent",
        "--show-error",
        "--location",
        // Give up on a transfer that has stood still for two minutes.
        "--speed-limit",
        "1",
        "--speed-time",
        "120",
        "--retry",
        "3",
        "--url",
        url,
    ]))
}

/// The address of a file that an index's page links to. curl resolves any `..` in it.
fn link(page: &str, listing: &str, file: &str) -> Option<String> {
    let mut targets = listing.split("href=\"").filter_map(|rest| rest.split(['"', '#']).next());
    Some(match targets.find(|target| target.rsplit('/').next() == Some(file))? {
        absolute if absolute.contains("://") => absolute.to_owned(),
        rooted if rooted.starts_with('/') => page.split('/').take(3).collect::<Vec<_>>().join("/") + rooted,
        relative => format!("{page}{relative}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_resolve_against_their_page() {
        let resolved =
            |target| link("https://index.test/simple/a/", &format!("<a href=\"{target}#sha256=0\">"), "a.tar.gz");
        assert_eq!(resolved("https://files.test/a.tar.gz").unwrap(), "https://files.test/a.tar.gz");
        assert_eq!(resolved("/files/a.tar.gz").unwrap(), "https://index.test/files/a.tar.gz");
        assert_eq!(resolved("../a.tar.gz").unwrap(), "https://index.test/simple/a/../a.tar.gz");
        assert_eq!(resolved("other-a.tar.gz"), None);
    }
}
