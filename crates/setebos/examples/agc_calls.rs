//! Makes a title that repeats AGC calls recorded on a console, and compares the dwords: `agc_calls TABLE.tsv FOLDER`.
//!
//! A row has a function, its arguments after the command buffer, the dwords that it wrote, and how far the cursor
//! moved. The title prints the rows that differ, and exits with their number.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use setebos_guest::Build;

/// Arguments that the recordings lack, but that their dwords imply, by the second of those dwords.
const INFERRED: [(&str, &str); 3] = [
    ("20000243", "1 1"),
    ("04100200", "4 2 7eeffb864 [11223344] 1 0 1"),
    ("46000000", "1 3 7eeffb864 [55667788,99aabbcc] 2"),
];

const PRELUDE: &str = r#"#include <gpu.h>
#include <stdio.h>
static uint32_t words[256];
static SceAgcCommandBuffer buffer;
static int video, wrong, rows;
static void start(void) { buffer = (SceAgcCommandBuffer){words, words + 256, words, words + 256}; }
/* A dword that looks like part of a stack address, and the count of flips so far, cannot be repeated. */
static void check(const char *row, const uint32_t *expected, int count, int advance) {
    int same = buffer.cursor - words == advance;
    for (int at = 0; at < count; at++)
        same &= words[at] == expected[at] || expected[at] == 0xeeffb1b0 || (at == 17 && words[at] >> 8 == expected[at] >> 8);
    if (!same) printf("differs: %s\n", row);
    wrong += !same, rows++;
}
static void prepare(void) {
    SceVideoOutBufferAttribute2 attribute;
    SceVideoOutBuffers buffers[] = {{gpu_allocate(1 << 16)}, {gpu_allocate(1 << 16)}};
    video = sceVideoOutOpen(0xff, 0, 0, NULL);
    sceVideoOutSetBufferAttribute2(&attribute, SCE_VIDEO_OUT_FORMAT_B8G8R8A8_SRGB, 0, 64, 64, 0, 0, 0);
    sceVideoOutRegisterBuffers2(video, 0, 0, buffers, 2, &attribute, 0, NULL);
}
"#;

fn list(words: &str, separator: char) -> String {
    words.split(separator).filter(|word| !word.is_empty()).map(|word| format!("0x{word},")).collect()
}

fn argument(text: &str) -> String {
    match text.trim_end_matches('?') {
        "-1" => "-1ull".to_owned(),
        handle if handle.starts_with("4e100") => "(uint64_t)video".to_owned(),
        array if array.starts_with('[') => format!("(uint32_t[]){{{}}}", list(array.trim_matches(['[', ']']), ',')),
        number => format!("0x{number}ull"),
    }
}

fn main() -> Result<()> {
    let [table, folder] = &std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()[..] else {
        bail!("usage: agc_calls TABLE.tsv FOLDER")
    };
    let mut source = format!("{PRELUDE}int main(void) {{\nprepare();\n");
    for row in std::fs::read_to_string(table)?.lines().filter(|line| !line.starts_with('#')).skip(1) {
        let [name, given, dwords, advance, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("a short row: {row}")
        };
        let inferred = INFERRED.iter().find(|(second, _)| dwords.split(' ').nth(1) == Some(second));
        let given = if given == "?" { inferred.context("a row has no arguments")?.1 } else { given };
        let mut arguments: Vec<String> = given.split(' ').map(argument).collect();
        if name.starts_with("sceAgcDriver") {
            arguments.splice(0..0, ["&buffer.cursor", "32ull", "0ull"].map(str::to_owned));
        } else {
            arguments.insert(0, "&buffer".to_owned());
        }
        arguments.resize(12, "0ull".to_owned());
        let symbol = if name.starts_with("sce") { name.to_owned() } else { format!("__nid_{name}#libSceAgc") };
        let (function, count) = (format!("function{}", source.len()), dwords.split_whitespace().count());
        let call = format!("((void (*volatile)(void *, ...)){{{function}}})({})", arguments.join(", "));
        writeln!(source, "extern void {function}(void *, ...) __asm(\"{symbol}\");\nstart(), {call};")?;
        writeln!(source, "check(\"{name} {given}\", (uint32_t[]){{{} 0}}, {count}, {advance});", list(dwords, ' '))?;
    }
    source += "printf(\"%d of %d rows match\\n\", rows - wrong, rows);\nreturn wrong;\n}\n";
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("calls.c"), source)?;
    Build::title("AGC calls").source(folder.join("calls.c")).flag("-w").build(folder).map(drop)
}
