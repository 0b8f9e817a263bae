//! AJM and Audiodec.

use std::fs;
use std::path::Path;

use super::samples::{ATRAC9_CONFIGURATION, atrac9, decoded};
use crate::harness::{build, ffmpeg, recipe, run};

fn encode(folder: &Path, channels: u8, options: &str) -> Vec<u8> {
    let tones = Vec::from_iter((1..=channels).map(|it| format!("0.3*sin({it}00*t*(9+t))"))).join("|");
    ffmpeg(folder, &format!("-f lavfi -i aevalsrc={tones}:s=48000:d=1 {options} a.bin"));
    decoded(folder, "a.bin");
    fs::read(folder.join("a.bin")).unwrap()
}

fn pack(folder: &Path, packets: &[Vec<u8>]) {
    let sized = packets.iter().map(|packet| [&(packet.len() as u16).to_le_bytes(), &packet[..]].concat());
    fs::write(folder.join("a.bin"), sized.collect::<Vec<_>>().concat()).unwrap();
}

fn check(title: &Path, arguments: &str) {
    assert_eq!(run(title, &Vec::from_iter(["--"].into_iter().chain(arguments.split(' ')))).exits(0).stderr, "");
}

#[test]
fn mp3() {
    let title = build("media/mp3", &recipe("media/codecs"));
    for channels in [1, 2] {
        encode(&title, channels, "-q:a 4 -write_xing 0 -f mp3");
        check(&title, &format!("0 {channels} 0 0 0"));
    }
}

#[test]
fn aac_with_headers_and_without() {
    let title = build("media/aac", &recipe("media/codecs"));
    for channels in [2, 6] {
        let (file, mut packets, mut at) = (encode(&title, channels, "-aac_pns 0 -f adts"), Vec::new(), 0);
        check(&title, &format!("2 {channels} 1 0 0"));
        while let Some(&[.., a, b, c, _]) = file[at..].first_chunk::<7>() {
            let size = u32::from_be_bytes([0, a & 3, b, c]) as usize >> 5;
            packets.push(file[at + 7..at + size].to_vec());
            at += size;
        }
        pack(&title, &packets);
        check(&title, &format!("2 {channels} 2 3 0 packed"));
    }
}

#[test]
fn opus() {
    let title = build("media/opus", &recipe("media/codecs"));
    for channels in [2, 6] {
        let (file, mut packets) = (encode(&title, channels, "-c:a libopus -f ogg"), vec![Vec::new()]);
        let mut rest = &file[..];
        while let Some(&count) = rest.get(26) {
            let lengths = &rest.split_off(..27 + usize::from(count)).unwrap()[27..];
            for &length in lengths {
                packets.last_mut().unwrap().extend(rest.split_off(..usize::from(length)).unwrap());
                packets.extend((length < 255).then(Vec::new));
            }
        }
        pack(&title, &packets[2..]);
        check(&title, &format!("24 {channels} {channels} 48000 312 packed"));
    }
}

#[test]
fn atrac9_without_its_delay() {
    let title = build("media/atrac9", &recipe("media/codecs"));
    fs::write(title.join("a.bin"), atrac9(20, 256)).unwrap();
    let heard = &decoded(&title, "a.bin")[256..20 * 1024 - 100];
    fs::write(title.join("a.f32"), Vec::from_iter(heard.iter().flat_map(|it| it.to_le_bytes()))).unwrap();
    check(&title, &format!("1 1 {} 0 256", u32::from_le_bytes(ATRAC9_CONFIGURATION)));
}
