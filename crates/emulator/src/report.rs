//! One text file to attach to a bug report. It holds neither the user's name nor the host's paths.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::Home;
use crate::findings::Finding;
use crate::settings::{Console, SettingsFile};

/// How much of the end of a log is taken.
const MAX_LOG: u64 = 256 << 10;
/// How the paths begin that are the title's own, and say nothing of the user.
const GUEST_FOLDERS: [&str; 8] =
    ["/app0", "/addcont", "/savedata", "/download0", "/temp0", "/dev/", "/system/", "/hostapp"];

/// The end of a log, in whole lines.
pub fn tail(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_LOG)))?;
    file.take(MAX_LOG).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.split_once('\n').filter(|_| start > 0).map_or(&*text, |(_, whole)| whole).into())
}

/// Packs a run's log, with its fault report, and what `doctor` found.
pub fn pack(home: &Home, log: &str, findings: &[Finding]) -> String {
    let file = SettingsFile::open(&home.settings());
    let settings = file.settings(None);
    let machine = String::from_iter(findings.iter().map(|finding| format!("{finding}\n")));
    let (version, system) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
    let chosen = format!("{:?}\n{:?}\n{:?}", settings.graphics, settings.window, settings.sound);
    let text = format!("Setebos {version} on {system}\n\n# Machine\n{machine}\n# Settings\n{chosen}\n\n# Log\n{log}");

    let account = ["USER", "LOGNAME", "USERNAME"].into_iter().flat_map(std::env::var);
    let own_folder = dirs::home_dir().and_then(|folder| Some(folder.file_name()?.to_string_lossy().into_owned()));
    let consoles = file.games().map(|game| file.settings(Some(game)).console).chain([settings.console.clone()]);
    let users = consoles.flat_map(|console| console.users).filter(|user| !Console::default().users.contains(user));
    redact(&text, &Vec::from_iter(account.chain(own_folder).chain(users)))
}

fn redact(text: &str, names: &[String]) -> String {
    let text = String::from_iter(text.split_inclusive('\n').map(without_paths));
    names.iter().filter(|name| !name.trim().is_empty()).fold(text, |text, name| without_word(&text, name))
}

/// Leaves only the last name of each path. Since names have spaces, a path runs up to the next quote or `: `.
fn without_paths(line: &str) -> String {
    let (mut kept, mut rest) = (String::new(), line);
    while let Some(first) = rest.chars().next() {
        let in_word = kept.chars().next_back().is_some_and(|last| last.is_alphanumeric() || "./_-".contains(last));
        let is_path = match rest.as_bytes() {
            [b'/', next, ..] => !next.is_ascii_whitespace() && !GUEST_FOLDERS.iter().any(|it| rest.starts_with(it)),
            [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
            bytes => bytes.starts_with(br"\\") || bytes.starts_with(b"~/") || bytes.starts_with(b"../"),
        };
        if is_path && !in_word {
            let end = [rest.find('"'), rest.find(": ")].into_iter().flatten().min().unwrap_or(rest.len());
            if let Some(last) = rest[..end].rfind(['/', '\\']) {
                kept.push_str("<path>/");
                rest = &rest[last + 1..];
                continue;
            }
        }
        kept.push(first);
        rest = &rest[first.len_utf8()..];
    }
    kept
}

/// Replaces a word in any letter case, but not as part of a longer one.
fn without_word(text: &str, word: &str) -> String {
    let (mut kept, mut rest, lower) = (String::new(), text, word.to_lowercase());
    while let Some(first) = rest.chars().next() {
        let is_word = |(start, after): &(&str, &str)| {
            !kept.ends_with(char::is_alphabetic)
                && !after.starts_with(char::is_alphabetic)
                && start.to_lowercase() == lower
        };
        if let Some((_, after)) = rest.split_at_checked(word.len()).filter(is_word) {
            kept.push_str("<user>");
            rest = after;
        } else {
            kept.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_the_hosts_paths_go_and_the_titles_stay() {
        let cases = [
            ("error: /home/zoë/My Games/x/eboot.bin is empty", "error: <path>/eboot.bin is empty"),
            ("/data/private/a: gone; /mnt/b/c: too", "<path>/a: gone; <path>/c: too"),
            (r#"at "\\?\C:\Users\Zoë B\f.prx" and D:\x\y"#, r#"at "<path>/f.prx" and <path>/y"#),
            ("open(\"/app0/a/b\") = 1 / 2, and/or", "open(\"/app0/a/b\") = 1 / 2, and/or"),
            ("ZOË's Zoëtrope, zoë_2", "<user>'s Zoëtrope, <user>_2"),
        ];
        cases.into_iter().for_each(|(text, expected)| assert_eq!(redact(text, &["zoë".into()]), expected));
    }
}
